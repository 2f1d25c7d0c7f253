"""What a run costs the database from its mention to its end, and what the clock and a watching page do meanwhile."""

from django.db import connection
from django.test.utils import CaptureQueriesContext

from crewroom import protocol
from crewroom.actions.upkeep import sweep
from tests.support.cast import mention, open_issue

MOST = {"mention": 21, "claim": 13, "text": 3, "heartbeat": 3, "steps": 5, "card": 6, "finish": 25, "sweep": 16}


def test_the_hot_paths_make_no_more_queries_than_they_did(ada, shared_agent, computer, pages):
    counts, page = {}, pages(ada)

    def counted(name, act, *arguments):
        with CaptureQueriesContext(connection) as queries:
            result = act(*arguments)
        counts[name] = sum("SAVEPOINT" not in query["sql"] for query in queries)
        return result

    for _ in range(2):  # the first fills Django's caches
        run = counted("mention", mention, ada, open_issue(ada).issue, shared_agent)
        work = counted("claim", computer.claim)
        computer.report(work, protocol.Started(), protocol.Text(kind="message", text="Hello. "))
        counted("text", computer.report, work, protocol.Text(kind="message", text="Looking"))
        assert counted("heartbeat", computer.heartbeat, work) == []
        assert "Looking" in counted("steps", page.text, f"/runs/{run.pk}/steps")
        counted("card", page.text, f"/runs/{run.pk}/card")
        counted("sweep", sweep)
        counted("finish", computer.finish, work)

    assert {name: count for name, count in counts.items() if count > MOST[name]} == {}
