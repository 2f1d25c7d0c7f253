"""The keys that tools need, and the tools that packages add."""

import importlib
import re
import subprocess
import sys
from pathlib import Path

import pytest
from asgiref.sync import async_to_sync

from agents.models import ToolSettings
from crewroom.actions.rotation import rotate_encryption_key
from crewroom.integrations.catalogue import sources
from crewroom.tools.toolbox import Toolbox
from tests.support.cast import at_work, configure, mention, say
from tests.support.rest import Api
from tests.support.source_records import SOUND
from tests.support.sources import Reply

BUILT_IN = [
    "web.search",
    "web.browse",
    "sirene.search",
    "rne.company",
    "rne.documents",
    "bodacc.search",
    "gels_avoirs.search",
]
GUIDE = (Path(__file__).parents[2] / "docs/tools.md").read_text()
EXAMPLE = re.search(r"```python\n(.*?)```", GUIDE, re.DOTALL)[1]
LIKE_THE_EXAMPLE = """
from dataclasses import replace
from pydantic import BaseModel
from acme_tools import FIND_ORDER, Setting
class Tree(BaseModel):
    branches: list["Tree"]
FIND_ORDER = replace(FIND_ORDER, name="other.find")
"""
BROKEN = {
    "import missing_library": "No module named",
    "raise SystemExit(1)": "SystemExit",
    "FIND_ORDER = print": "should be a Source",
    "FIND_ORDER = [FIND_ORDER, replace(FIND_ORDER, name='sirene.search')]": "sirene.search is taken",
    "FIND_ORDER = replace(FIND_ORDER, name='gels.avoirs_search')": "gels.avoirs_search is taken",
    "FIND_ORDER = replace(FIND_ORDER, name='get.issue')": "get.issue is taken",
    "FIND_ORDER = replace(FIND_ORDER, name='Find it')": "service.verb",
    "FIND_ORDER = replace(FIND_ORDER, arguments=Tree)": "can't contain themselves",
    "FIND_ORDER = replace(FIND_ORDER, needs=(Setting('inpi_password', 'Shown', kind='text'),))": "already declared",
}


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a package on the path as an installer leaves it."""
    monkeypatch.syspath_prepend(tmp_path)

    def install(name, code, entry_points=None):
        (tmp_path / f"{name}.py").write_text(code)
        (info := tmp_path / f"{name}-1.0.dist-info").mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(entry_points or f"[crewroom.tools]\n{name} = {name}:FIND_ORDER\n")
        importlib.invalidate_caches()
        sources.cache_clear()

    yield install
    sources.cache_clear()
    for module in tmp_path.glob("*.py"):
        sys.modules.pop(module.stem, None)


def test_listing_the_tools_loads_no_client_or_parser():
    program = "import sys; from crewroom.integrations.catalogue import sources; print(*sources(), *sys.modules)"

    printed = subprocess.check_output([sys.executable, "-c", program], text=True).split()

    assert printed[: len(BUILT_IN)] == BUILT_IN and not {"httpx2", "bs4", "pypdf", "anyascii", "ijson"} & set(printed)


def test_a_tool_says_what_it_lacks_and_masks_only_its_own_secrets():
    search, company = sources()["web.search"], sources()["rne.company"]
    given = {"searxng_url": "https://search.example.org", "inpi_username": "a@example.com", "brave_api_key": "key"}

    assert search.lacks({}) == (
        "web.search needs the SearXNG address or Brave Search API key, "
        "which a workspace owner or admin sets in Settings → Tools."
    )
    assert not search.lacks({"brave_api_key": "key"}) and "needs the INPI password," in company.lacks(given)
    assert (search.secrets_in(given), company.secrets_in(given)) == (["key"], [])


def test_an_admin_sets_keys_by_api_and_no_one_reads_them_back(admin, member, stranger):
    api, path = Api.of(admin), "/v1/tool-settings"

    def shown(api):
        return {row["name"]: row["value"] for row in api.all(path) if row["is_set"]}

    saved = api.patch(path, brave_api_key=" s3cret-key\n", searxng_url="https://search.example.org")

    assert "s3cret" not in saved.text + ToolSettings.objects.get().sealed_secrets
    assert shown(api) == {"searxng_url": "https://search.example.org", "brave_api_key": None}
    assert not shown(Api.of(stranger))
    assert [Api.of(member).send(method, path, {}).status_code for method in ("GET", "PATCH")] == [403, 403]
    for faulty, cause in [
        ({"brave_key": "s3cret"}, "Did you mean brave_api_key?"),
        ({"searxng_url": "search.example.org"}, "begins with https://"),
        ({"searxng_url": "https://me:s3cret@example.org"}, "no password"),
        ({"brave_api_key": "s3cret\r\nX: 1"}, "line break"),
        ({"brave_api_key": "s3cret" * 1000}, "at most 4,000"),
    ]:
        refused = api.patch(path, inpi_username="a@example.com", **faulty)
        assert refused.status_code == 400 and cause in refused.text and "s3cret" not in refused.text
    api.patch(path, searxng_url=None)
    assert rotate_encryption_key() == 1 and ToolSettings.of(admin.workspace_id) == {"brave_api_key": "s3cret-key"}


@pytest.mark.django_db(transaction=True)
def test_a_run_is_refused_until_the_page_is_given_the_key(mock, admin, ada, issue, computer, shared_agent, pages):
    browser, form = pages(admin), "/settings/tools/keys?tool=rne.company"
    configure(ada, shared_agent, tools=["rne.company"])
    assert "Needs the INPI e-mail address and INPI password" in browser.text("/settings/tools")
    assert "rne.company needs the INPI" in str(say(ada, issue, "@code-reviewer").outcomes)
    assert {pages(ada).get("/settings/tools").status_code, pages(ada).post(form, mock.keys).status_code} == {403}

    browser.submit(form, mock.keys)
    browser.submit(form, mock.keys | {"inpi_password": ""})

    assert "Needs the INPI" not in browser.text("/settings/tools", region="list")
    assert "purchasing@example.com" in (html := browser.text(form)) and "inpi-pass" not in html
    mention(ada, issue, shared_agent)
    assert called(computer.start(), "rne_company", siren=SOUND)["name"] == "MENUISERIE LEFÈVRE"
    assert "needs the INPI password" in browser.toast(form, **{"erase-these": "inpi_password", "inpi_password": ""})
    assert ToolSettings.of(admin.workspace_id) == {"inpi_username": "purchasing@example.com"}


def test_the_page_makes_a_fixed_number_of_queries(admin, pages, django_assert_max_num_queries):
    browser = pages(admin)
    with django_assert_max_num_queries(10):
        browser.text("/settings/tools")


@pytest.mark.django_db(transaction=True)
def test_the_guides_package_adds_a_tool_with_its_settings(
    install, mock, admin, issue, computer, shared_agent, ada, pages
):
    install("acme_tools", EXAMPLE)
    browser, form = pages(admin), "/settings/tools/keys?tool=shop.find_order"
    configure(ada, shared_agent, tools=["shop.find_order"])
    assert "Needs the shop address and shop API key" in browser.text("/settings/tools")
    assert 'name="shop_api_key"' in browser.text(form)

    browser.submit(form, shop_url=f"{mock.url}/site", shop_api_key="s3cret-key")
    mock.pages["/orders/7"] = Reply({"state": "sent", "asked_with": "s3cret-key"})
    mention(ada, issue, shared_agent)

    assert called(computer.start(), "shop_find_order", number=7) == {"state": "sent", "asked_with": "[secret]"}
    assert mock.requests[0].headers["authorization"] == "Bearer s3cret-key"
    diverted = browser.post(form, shop_url="https://elsewhere.example.org", shop_api_key="")
    assert "would be sent to a new address" in diverted.json()["fields"]["shop_api_key"]


def test_a_broken_package_is_logged_and_harms_nothing(install, caplog):
    own = dict(sources())
    install("acme_tools", EXAMPLE)
    install("garbled", "", entry_points="[crewroom.tools]\nno equals sign\n")
    for number, fault in enumerate(BROKEN):
        install(f"broken_{number}", LIKE_THE_EXAMPLE + fault)

    assert sources() == own | {"shop.find_order": sys.modules["acme_tools"].FIND_ORDER}
    assert len(caplog.records) == len(BROKEN) + 1
    assert not [cause for cause in BROKEN.values() if cause not in caplog.text]


def called(work, tool, **arguments):
    return async_to_sync(Toolbox(at_work(work)).call)(tool, arguments)
