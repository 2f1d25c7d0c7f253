"""A program that the daemon's owner named: the prompt on stdin, the answer on stdout."""

import asyncio

from crewroom.daemon.clipping import Excerpt
from crewroom.daemon.errors import RunFailed
from crewroom.daemon.processes import ProcessTree, describe_exit, read_text
from crewroom.daemon.programs import Program
from crewroom.daemon.run import Run
from crewroom.daemon.transcript import TextKind
from crewroom.protocol import MAX_ANSWER_CHARACTERS

STDERR_TAIL = 1_500


async def converse(run: Run, program: Program, tree: ProcessTree) -> str:
    run.note_start()
    # Buffered, and dropped if the program never reads it.
    tree.stdin.write(run.with_remarks(run.assignment.prompt).encode(errors="replace"))
    tree.stdin.close()
    answer, errors = Excerpt(run.masker, MAX_ANSWER_CHARACTERS), Excerpt(run.masker, 8 * STDERR_TAIL)
    await asyncio.gather(relay(run, tree.stdout, "stdout", answer), relay(run, tree.stderr, "stderr", errors))
    status = await tree.wait()
    run.transcript.end_text()
    if status:
        said = errors.tail(STDERR_TAIL) or answer.tail(STDERR_TAIL)
        raise RunFailed(f"{program.name} {describe_exit(status)}" + (f": {said}" if said else ", and gave no reason."))
    return answer.whole().lstrip("\r\n").rstrip()


async def relay(run: Run, stream: asyncio.StreamReader, kind: TextKind, kept: Excerpt) -> None:
    async for text in read_text(stream):
        run.clock.note_activity()
        run.transcript.write(kind, text)
        kept.add(text)
