"""The sandbox itself, around a shell script. Every address that is tried is a server of the test's, on loopback."""

import json
import os
import signal
import sys
from pathlib import Path

import pytest

from tests.daemon.stand_in import processes_in
from tests.support.installation import wait_for
from tests.support.listener import Listener
from tests.support.repositories import Work
from tests.support.scripted_model.certificate import tls_for
from tests.support.shop import Shop

pytestmark = pytest.mark.coding_tools


@pytest.fixture(scope="module")
def shop(installation, tmp_path_factory):
    shared = tmp_path_factory.mktemp("shared")
    (shared / "private").mkdir()
    for name in ("open", "private/closed"):
        (shared / name).write_text(name)
    tls, authority = tls_for(["localhost"], tmp_path_factory.mktemp("tls"))
    registry = Listener(tls)
    flags = ["--confine=sh", f"--registry={registry.url}", f"--allow-read={shared}", f"--deny-read={shared}/private"]
    shop = Shop(
        installation,
        *flags,
        env={"SSL_CERT_FILE": str(authority), "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"},
    )
    shop.registry, shop.shared = registry, shared
    yield shop
    shop.close()
    registry.close()


@pytest.fixture
def work(shop):
    return Work(shop.ada, shop.ada.new_issue())


def test_it_writes_only_in_its_own_folders_and_sees_only_its_own_processes(shop, work):
    places = f"/ /usr /etc /opt {shop.shared} . $HOME /tmp"
    said = shop.run(
        work,
        f"""for place in {places}; do touch $place/crewroom-probe 2>/dev/null && echo yes || echo no; done
        cat {shop.shared}/open {shop.shared}/private/closed /etc/shadow; echo; ls -d /proc/[0-9]* | wc -l""",
    ).split()

    assert said[:-1] == [*["no"] * 5, *["yes"] * 3, "open"]
    assert int(said[-1]) < 10
    assert [runtime["is_sandboxed"] for runtime in shop.ada.all("/v1/runtimes") if runtime["tool"] == "sh"] == [True]


@pytest.mark.parametrize("denied", ["link/private", "real/private"])
def test_a_hidden_folder_stays_hidden_in_one_that_is_shown_through_a_link(installation, tmp_path, denied):
    (tmp_path / "real/private/shown").mkdir(parents=True)
    (link := tmp_path / "link").symlink_to("real")
    names = ("open", "private/closed", "private/shown/deeper")
    for name in names:
        (link / name).write_text(f"{name}\n")
    flags = [f"--allow-read={link}", f"--deny-read={tmp_path / denied}", f"--allow-read={link}/private/shown"]
    shop = Shop(installation, "--confine=sh", "--fixed-hosts", *flags)

    said = shop.run(Work(shop.ada, shop.ada.new_issue()), f"cd {link}; cat {' '.join(names)}; true")
    shop.close()

    assert said.split() == ["open", "private/shown/deeper"]


def test_a_registry_gives_downloads_over_tls_and_takes_nothing(shop, work):
    curl = f'curl -sS -o /dev/null -w "%{{http_code}} " {shop.registry.url}/left-pad'
    run = shop.start(work, f"{curl}; {curl} -X PUT -d x; {curl} -X GET -d x; {curl} -X DELETE")

    assert shop.ada.succeeds(run)["output"] == "200 403 403 403 Done."
    assert shop.registry.requests == ["GET /left-pad"]
    [blocked] = [event for event in shop.ada.events(run) if event["kind"] == "blocked"]
    assert (blocked["rule"], blocked["request"]) == ("upload", "PUT /left-pad")


def test_a_refused_port_is_on_the_card_and_opens_at_once_when_the_owner_allows_it(shop, work):
    database = Listener()
    run, address = shop.start(work, f"until curl -s {database.url}/; do sleep 0.1; done"), f"localhost:{database.port}"

    assert wait_for("the refusal", lambda: shop.ada.get(f"/v1/runs/{run}")["blocked"]) == [address]
    assert not database.requests and not shop.ada.get(f"/v1/runs/{run}")["untrusted"]
    shop.ada.submit(f"/w/{shop.name}/runs/{run}/allow-host", address=address)
    assert "REACHED" in shop.ada.succeeds(run)["output"]
    assert shop.ada.get(f"/v1/runs/{run}")["untrusted_by"] == f"what it fetched from {address}"
    database.close()


def test_a_server_of_its_own_works_on_a_port_that_the_computer_uses_too(shop, work):
    owners = Listener()
    script = f"""echo OWN > page; python3 -m http.server -b 127.0.0.1 {owners.port} >/dev/null 2>&1 &
        until curl -s {owners.url}/page; do sleep 0.1; done"""

    assert shop.run(work, script) == "OWN"
    assert not owners.requests
    owners.close()


@pytest.mark.parametrize("ending", ["success", "the daemon is killed"])
def test_a_detached_process_with_no_environment_does_not_outlive_its_run(installation, ending):
    shop = Shop(installation, "--confine=sh", "--fixed-hosts")
    detach = "setsid env -i /bin/sh -c 'trap \"\" TERM; touch up; sleep 600' >/dev/null 2>&1 &"
    run = shop.start(Work(shop.ada, shop.ada.new_issue()), f"{detach}\nuntil [ -e go ]; do sleep 0.05; done")
    [folder] = wait_for("the process", lambda: [path.parent for path in shop.state.glob("work/*/up")])
    assert processes_in(folder)

    if ending == "success":
        (folder / "go").touch()
        shop.ada.succeeds(run)
    else:
        installation.stop(shop.daemons["laptop"], signal.SIGKILL)
    wait_for("the processes to end", lambda: not processes_in(folder), 3)
    shop.close()


def test_doctor_finds_the_sandbox(installation):
    found = json.loads(installation.command("doctor", "--json").stdout)

    assert (found[0]["name"], found[0]["ok"]) == ("Sandbox", True)
