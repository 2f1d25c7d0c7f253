"""One cast for every test: Acme's owner, its admin, Ada (a member who owns agents), another member, and a stranger."""

import signal
from pathlib import Path

import pytest
from django.core.cache import cache
from django.db import connection

from agents.config import Access
from agents.models import Agent
from crewroom.actions.issues import create_issue
from crewroom.observing import tallies
from tests.support.cast import Computer, add, make_agent
from tests.support.migrated import copy_migrated_database
from tests.support.pages import Pages
from workspace.forms import NewIssue
from workspace.models import Role

# A shell's background job ignores SIGINT, and so would every command that a test starts.
signal.signal(signal.SIGINT, signal.default_int_handler)

# What another database, or Redis, is most likely to break: locks, races, search, lists, imports and live updates.
ON_BOTH = (
    *("faults/*", "*/test_search.py", "api/test_direct_runs.py", "skills/test_sharing.py", "runs/test_leases.py"),
    *("integrations/test_export.py", "web/test_views.py", "web/test_live_socket.py", "code/test_last_euro.py"),
    *("teams/test_hand_offs.py", "teams/test_passing.py", "backups/test_making.py", "runs/test_more_text.py"),
    *("webhooks/test_outgoing.py", "runs/test_hot_paths.py"),
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    paths = {path for pattern in ON_BOTH for path in Path(__file__).parent.glob(pattern)}
    for item in items:
        if item.path in paths:
            item.add_marker("on_both")


@pytest.fixture(scope="session")
def django_db_keepdb(django_db_modify_db_settings):
    """On SQLite the tests begin from a copy that is migrated already."""
    if is_sqlite := connection.vendor == "sqlite":
        copy_migrated_database(Path(connection.settings_dict["TEST"]["NAME"]))
    return is_sqlite


@pytest.fixture(autouse=True)
def _no_thread_saves_metrics_under_later_tests(monkeypatch):
    monkeypatch.setattr(tallies, "_start_saver", lambda: None)


@pytest.fixture(autouse=True)
def _no_rate_limit_carries_over():
    cache.clear()


@pytest.fixture
def owner(db):
    return add("Olive Owner", Role.OWNER)


@pytest.fixture
def admin(owner):
    return add("Adam Admin", Role.ADMIN)


@pytest.fixture
def ada(owner):
    return add("Ada Lovelace", Role.MEMBER)


@pytest.fixture
def member(owner):
    return add("Milo Member", Role.MEMBER)


@pytest.fixture
def stranger(db):
    return add("Sam Stranger", Role.OWNER, workspace="other")


@pytest.fixture
def computer(ada):
    return Computer(ada)


@pytest.fixture
def private_agent(ada, computer):
    return make_agent(ada, "Private Eye", runtime=computer.runtime.pk)


@pytest.fixture
def shared_agent(ada, computer):
    return make_agent(ada, "Code Reviewer", runtime=computer.runtime.pk, access=Access.WORKSPACE)


@pytest.fixture
def scout(owner):
    return Agent.objects.get(workspace=owner.workspace_id, is_built_in=True)


@pytest.fixture
def issue(ada):
    return create_issue(by=ada, new=NewIssue(title="Export times out")).issue


@pytest.fixture
def pages():
    return Pages
