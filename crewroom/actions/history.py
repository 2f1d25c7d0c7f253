from workspace.models import Actor, HistoryEntry, Issue, Label, Project


def record(
    actor: Actor, issue: Issue, field: str, old: object = "", new: object = "", note: str = "", imported: bool = False
) -> None:
    HistoryEntry.objects.create(
        issue=issue, actor=actor, field=field, old=_in_words(old), new=_in_words(new), note=note, imported=imported
    )


def _in_words(value: object) -> str:
    match value:
        case list():
            return ", ".join(sorted(map(_in_words, value)))
        case Issue():
            return value.key
        case Actor() | Label() | Project():
            return value.name
    return str(value or "")
