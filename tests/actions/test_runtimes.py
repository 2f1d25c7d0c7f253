from datetime import timedelta

import pytest
from django.utils import timezone

from agents.models import PairingCode, Runtime
from crewroom import protocol
from crewroom.actions.connections import check_connection, connect_daemon, disconnect_daemon, offer_tools
from crewroom.actions.runtimes import (
    install_adapter,
    make_pairing_code,
    pair_daemon,
    pair_with_code,
    share_runtime,
    unpair_daemon,
)
from tests.support.cast import Computer, configure, fresh, make_agent, mention, open_issue, reason
from workspace.errors import Conflict, Forbidden, Invalid, Unauthenticated


def asking(code="", name="laptop"):
    return protocol.PairRequest(machine_key="k" * 32, name=name, code=code)


def test_a_pairing_code_works_once_however_it_is_typed(ada):
    code = make_pairing_code(by=ada).lower().replace("-", " ")

    assert pair_with_code(asking(code)).daemon.owner == ada.member
    with pytest.raises(Unauthenticated):
        pair_with_code(asking(code))


def test_a_pairing_code_expires(ada):
    code = make_pairing_code(by=ada)
    PairingCode.objects.update(expires_at=timezone.now() - timedelta(seconds=1))

    with pytest.raises(Unauthenticated, match="15 minutes"):
        pair_with_code(asking(code))


def test_pairing_again_keeps_only_the_computers_own_good_token_and_its_socket(ada, member):
    def again(by, held):
        return pair_daemon(by=by, request=asking().model_copy(update={"held": held}))

    token = pair_daemon(by=ada, request=asking()).token
    connected, _ = connect_daemon(token, protocol.Hello(name="laptop", max_runs=1, tools=[], leases=[]))

    assert again(ada, token).token == token
    check_connection(connected)
    assert again(member, token).token != token
    assert again(ada, "chosen-by-the-sender").token not in (token, "chosen-by-the-sender")


def test_the_same_state_folder_is_the_same_daemon_only_for_the_same_person(ada, member):
    first, again, other = (pair_daemon(by=by, request=asking()) for by in (ada, ada, member))

    assert first.daemon == again.daemon != other.daemon
    assert first.token != again.token


def test_a_tool_that_comes_back_is_the_same_runtime(ada, issue, computer, shared_agent):
    run = mention(ada, issue, shared_agent)
    offer_tools(computer.daemon, [])

    assert computer.claim() is None and "no longer offered" in reason(run)
    computer.connect()
    assert computer.daemon.runtimes.get() == computer.runtime and computer.claim()


def test_only_its_owner_puts_agents_on_a_runtime_until_they_share_it(ada, admin, stranger, computer):
    for by in (admin, stranger):
        assert computer.runtime not in Runtime.objects.visible_to(by)
        with pytest.raises(Invalid, match="runtime"):
            make_agent(by, "Bot", runtime=computer.runtime.pk)

    share_runtime(by=ada, runtime=computer.runtime, shared=True)

    assert make_agent(admin, "Bot", runtime=computer.runtime.pk).availability == "online"
    with pytest.raises(Invalid, match="runtime"):
        make_agent(stranger, "Bot", runtime=computer.runtime.pk)


def test_an_admin_cannot_move_anothers_agent_to_a_computer_that_its_owner_cannot_use(admin, private_agent):
    with pytest.raises(Invalid, match="Share this runtime first"):
        configure(admin, private_agent, runtime=Computer(admin).runtime.pk)


def test_ending_the_sharing_stops_others_runs_and_holds_their_queue(ada, member, issue, computer, private_agent):
    share_runtime(by=ada, runtime=computer.runtime, shared=True)
    guest = make_agent(member, "Guest", runtime=computer.runtime.pk)
    theirs, own = mention(member, issue, guest), mention(ada, issue, private_agent)
    computer.start(), computer.start()
    queued = mention(member, open_issue(ada).issue, guest)

    share_runtime(by=ada, runtime=computer.runtime, shared=False)

    assert [fresh(run).status for run in (theirs, own, queued)] == ["cancelled", "running", "queued"]
    assert computer.claim() is None and "no longer shared" in reason(queued)
    assert fresh(guest).availability == "offline"
    share_runtime(by=ada, runtime=computer.runtime, shared=True)
    assert computer.claim().lease.run == str(queued.pk)


def test_only_a_computers_owner_shares_unpairs_or_installs(owner, computer, scout):
    for act in (
        lambda: share_runtime(by=owner, runtime=computer.runtime, shared=True),
        lambda: share_runtime(by=owner, runtime=scout.runtime, shared=False),
        lambda: unpair_daemon(by=owner, daemon=computer.daemon),
        lambda: install_adapter(by=owner, runtime=computer.runtime),
    ):
        with pytest.raises(Forbidden):
            act()


def test_nothing_is_installed_on_an_offline_computer(ada, computer):
    disconnect_daemon(computer.daemon)

    with pytest.raises(Conflict, match="offline"):
        install_adapter(by=ada, runtime=fresh(computer.runtime))


def test_unpairing_stops_what_runs_keeps_the_queue_and_voids_the_token(ada, issue, computer, shared_agent):
    running = mention(ada, issue, shared_agent)
    computer.start()
    queued = mention(ada, issue, shared_agent)

    unpair_daemon(by=ada, daemon=fresh(computer.daemon))

    assert (fresh(running).status, computer.claim()) == ("cancelled", None)
    assert "no longer paired" in reason(queued)
    assert computer.runtime not in Runtime.objects.visible_to(ada)
    for act in (computer.heartbeat, computer.connect):
        with pytest.raises(Unauthenticated):
            act()
