"""What every list does with its rows."""

from collections.abc import Callable, Sequence

from crewroom.cli.client import Json
from crewroom.cli.terminal import say_json, say_table, tell


def say_list(
    found: tuple[list[Json], bool],
    row: Callable[[Json], dict[str, str]],
    *,
    cut: Sequence[str],
    when_empty: str,
    as_json: bool,
) -> None:
    rows, has_more = found
    if as_json:
        say_json(rows)
    elif rows:
        say_table([row(one) for one in rows], cut=cut)
    else:
        tell(when_empty)
    if has_more:
        tell(f"These are the first {len(rows):,}. For all, add --limit 0.", dim=True)
