"""Puts an issue's attachments in a run's folder."""

from pathlib import Path

from crewroom.daemon.disk import remove, take_back
from crewroom.daemon.errors import RunFailed
from crewroom.daemon.run import Run
from crewroom.daemon.server import Refused
from crewroom.protocol import Notice


async def place_attachments(run: Run) -> None:
    take_back(run.attachments, noted_in(run))
    if not run.assignment.files:
        return
    run.attachments.mkdir(exist_ok=True)
    noted_in(run).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    noted_in(run).write_text("/".join(file.name for file in run.assignment.files))
    for file in run.assignment.files:
        remove(path := run.attachments / file.name)  # it may be a link that an earlier run left
        try:
            await run.computer.server.download_with(run.assignment.token, file.route, path)
        except Refused as refusal:
            if refusal.status != 404:
                raise RunFailed(f"Can't fetch the attachment {file.name}. {refusal} Retry.") from None
            run.transcript.record(Notice(text=f"The attachment {file.name} is no longer there."))


def noted_in(run: Run) -> Path:
    """Which files the last run was given, kept where the agent can't write."""
    return (run.bench.root if run.bench else run.homes) / "attachments.txt"
