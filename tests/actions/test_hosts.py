from crewroom import protocol
from tests.support.cast import fresh, mention


def test_only_the_computers_owner_allows_a_host_and_only_one_that_was_refused(
    ada, owner, issue, computer, shared_agent, pages
):
    run = mention(owner, issue, shared_agent)
    refusals = [("api.example:443", "unlisted"), ("*:443", "unlisted"), ("registry.example:443", "upload")]
    computer.report(computer.start(), *(protocol.Blocked(address=address, rule=rule) for address, rule in refusals))

    def allow(person, address):
        return pages(person).post(f"/runs/{run.pk}/allow-host", address=address).status_code

    assert "owner can allow it" in pages(owner).text(f"/issues/{issue.key}")
    assert [allow(owner, "api.example:443"), *(allow(ada, address) for address, _ in refusals)] == [403, 204, 400, 400]
    assert computer.connect()[0].allowed_hosts == ["api.example:443"]
    pages(ada).submit(f"/computers/{computer.daemon.pk}/disallow-host", address="api.example:443")
    assert fresh(computer.daemon).allowed_hosts == []
