from crewroom.daemon.spool import Spool
from crewroom.protocol import Finished, Lease, Started, Text

LEASE = Lease(run="1", attempt=1)


def test_a_full_disk_loses_no_event(tmp_path):
    spool = Spool(tmp_path / "spool")
    spool.open(LEASE)
    spool.database.execute("PRAGMA max_page_count = 1")
    events = [Started(), Text(kind="stdout", text="x" * 100_000), Finished(outcome="succeeded", answer="Done")]
    for event in events:
        spool.append(LEASE, event)
    assert spool.progress[LEASE].unwritten

    delivered = []
    while spool.unacknowledged():
        delivered += spool.next_report(LEASE).events
        spool.acknowledge(LEASE, len(delivered))
    assert delivered == events


def test_a_delivered_run_leaves_nothing_behind(tmp_path):
    spool = Spool(tmp_path / "spool")
    spool.open(LEASE)
    spool.append(LEASE, Text(kind="stdout", text="x" * 1_000_000))
    spool.append(LEASE, Finished(outcome="succeeded"))
    spool.acknowledge(LEASE, 2)
    spool.close()

    assert (tmp_path / "spool").stat().st_size < 100_000
    assert Spool(tmp_path / "spool").leases() == []
