"""A run becomes untrusted. It is on record before the words reach the agent, so no call can act on them sooner."""

from collections.abc import Collection, Iterable, Iterator

from crewroom.actions import events
from runs.models import Run
from runs.principal import RunPrincipal
from runs.trust import Trust, writers_of, writers_of_change
from workspace.models import Attachment, Comment, HistoryEntry, Issue, Label, Project
from workspace.principal import Principal
from workspace.text import shorten

type Text = Issue | Comment | Attachment | HistoryEntry | Label | Project


def distrust(run: Run, because: str) -> None:
    """The first reason stays."""
    marks = {"untrusted": True, "untrusted_by": shorten(because, 200)}
    if not run.untrusted and Run.objects.filter(pk=run.pk, untrusted=False).update(**marks):
        events.run_changed(run)
    run.untrusted = True


def note_reading(by: Principal, *texts: Iterable[Text]) -> None:
    """Call it with whatever of the tracker a reply holds words of. A person's reading costs no query."""
    if isinstance(by, RunPrincipal) and not by.run.untrusted:
        trust = Trust(by.run.agent)
        if because := next(filter(None, (trust.doubt(*origin) for some in texts for origin in _origins(some))), ""):
            distrust(by.run, because)


def _origins(texts: Iterable[Text]) -> Iterator[tuple[str, Collection[str]]]:
    for text in texts:
        match text:
            case Issue():
                yield f"text in {text.key}", text.writers
            case Comment():
                yield "a comment", writers_of(text)
            case Attachment():
                yield "an attachment", writers_of(text)
            case HistoryEntry():
                yield "a change to an issue", writers_of_change(text)
            case Label() | Project():
                yield f"a {text._meta.verbose_name}'s name", text.writers
