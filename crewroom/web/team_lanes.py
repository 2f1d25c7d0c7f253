"""A team's run as the rows of a table, whose `colspan` places things where the security policy allows no inline style.

A lane is two columns wide, so that an arrow can run from the middle of one to the middle of another.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from uuid import UUID

from crewroom.web.team_marks import Arrow, Part, Shown
from crewroom.web.team_story import Story
from runs.teams.record import SharedValue, TeamRecord
from workspace.models import Actor

MOST_THAT_FIT = 4
MOST_BY_DEFAULT = 8  # with more lanes than this, the page opens as a list


@dataclass(frozen=True)
class Lane:
    actor: Actor
    role: str
    is_leader: bool
    latest: Part | None


@dataclass(frozen=True)
class Cell:
    gap: int  # empty columns before it
    span: int
    items: Sequence[Part | Arrow]
    look: str


@dataclass(frozen=True)
class Band:
    """Rows that belong together: the cards of one level, or the arrows that leave them."""

    id: str
    kind: str
    rows: list[list[Cell]]


@dataclass(frozen=True)
class Key:
    name: str
    held: SharedValue
    writer: Actor | None

    @property
    def shown(self) -> Shown:
        return Shown(self.held.value)


@dataclass
class Round:
    number: int
    bands: list[Band] = field(default_factory=list)
    written: list[Key] = field(default_factory=list)


class Lanes:
    def __init__(self, record: TeamRecord, story: Story) -> None:
        plan, self._story = record.team_run.plan, story
        self._arrows = [arrow for place in sorted(story.arrows) for arrow in story.arrows[place]]
        reached = {arrow.recipient.pk for arrow in self._arrows if arrow.recipient}
        seats = [s for s in plan.seats if s.actor in story.actors and (s.actor in reached or not s.is_person)]
        latest = {parts[-1].agent.pk: parts[-1] for parts in story.parts.values()}
        self.lanes = [
            Lane(
                story.actors[seat.actor], record.sight.role_of(seat), seat.actor == plan.leader, latest.get(seat.actor)
            )
            for seat in sorted(seats, key=lambda seat: seat.actor != plan.leader)
        ]
        self._column = {lane.actor.pk: 2 * place for place, lane in enumerate(self.lanes)}
        self.columns = 2 * len(self.lanes)
        self.rounds = self._rounds(max([record.team_run.round, *(held.round or 1 for _, held in record.writes)]))
        for name, held in record.writes:
            self.rounds[(held.round or 1) - 1].written.append(self._key(name, held))
        self.shared = [self._key(name, held) for name, held in record.shared.items()]

    @property
    def fit(self) -> bool:
        return len(self.lanes) <= MOST_THAT_FIT

    @property
    def default_layout(self) -> str:
        return "lanes" if len(self.lanes) <= MOST_BY_DEFAULT else "list"

    @property
    def warnings(self) -> list[tuple[str, int, str, str]]:
        """What a reader shouldn't have to search for: an icon, how many, of what, and the id of the first."""
        parts = sorted(
            (p for parts in self._story.parts.values() for p in parts), key=lambda p: (p.turn.round, p.level)
        )
        refused = [f"call-{call.use.pk}" for part in parts for call in part.calls if call.use.outcome == "refused"]
        untrusted = [p.id for p in parts if p.is_last and p.is_untrusted]
        rejected, stale = ([a.id for a in self._arrows if a.outcome == outcome] for outcome in ("rejected", "stale"))
        found = [
            ("octagon-minus", self._story.refusals, "refused call", refused),
            ("ban", len(rejected), "rejected message", rejected),
            ("history", len(stale), "stale write", stale),
            ("shield-alert", len(untrusted), "untrusted turn", untrusted),
        ]
        return [(glyph, count, what, ids[0]) for glyph, count, what, ids in found if ids]

    def _key(self, name: str, held: SharedValue) -> Key:
        return Key(name, held, self._story.actors.get(held.writer) if held.writer else None)

    def _rounds(self, last: int) -> list[Round]:
        cards: dict[tuple[int, int], list[tuple[UUID, Part | Arrow]]] = defaultdict(list)
        for parts in self._story.parts.values():
            for part in parts:
                cards[part.turn.round, part.level].append((part.agent.pk, part))
        places = sorted({*cards, *self._story.arrows})
        # A step may have been taken since the team run's own row was read.
        rounds = [Round(number + 1) for number in range(max([last, *(number for number, _ in places)]))]
        for number, level in places:
            at = (number, level)
            rows = {"turns": self._in_lanes(cards[at], "turns"), "arrows": list(self._drawn(self._story.arrows[at]))}
            rounds[number - 1].bands += [
                Band(f"{kind}-{number}-{level}", kind, rows[kind]) for kind in rows if rows[kind]
            ]
        return rounds

    def _drawn(self, arrows: list[Arrow]) -> Iterator[list[Cell]]:
        """First those that stay in one lane, side by side; then a row for each that crosses."""
        ends = [[party.pk for party in (arrow.sender, arrow.recipient) if party] for arrow in arrows]
        staying = [(lanes[0], arrow) for arrow, lanes in zip(arrows, ends, strict=True) if len(set(lanes)) == 1]
        yield from self._in_lanes(staying, "stays")
        for arrow, lanes in zip(arrows, ends, strict=True):
            if len(set(lanes)) == 2:
                start, end = (self._column[lane] + 1 for lane in lanes)
                yield [Cell(min(start, end), abs(end - start), [arrow], "goes-right" if start < end else "goes-left")]

    def _in_lanes(self, placed: Sequence[tuple[UUID, Part | Arrow]], look: str) -> list[list[Cell]]:
        by_column = defaultdict(list)
        for actor, item in placed:
            by_column[self._column[actor]].append(item)
        row, free = [], 0
        for column in sorted(by_column):
            row.append(Cell(column - free, 2, by_column[column], look))
            free = column + 2
        return [row] if row else []
