"""The people and agents whom a writer can name. An agent that is hidden from them isn't here."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from uuid import UUID

from django.db.models import Q, QuerySet

from agents.models import Agent, Team
from workspace.errors import Invalid
from workspace.markdown import find_mentions
from workspace.mentions import EVERYONE, Names
from workspace.models import Actor
from workspace.precompiled import prepared
from workspace.principal import Principal
from workspace.text import fold


def actors_visible_to(principal: Principal) -> QuerySet[Actor]:
    """Current members, and visible agents and teams, archived ones too."""
    agents, teams = Agent.objects.visible_to(principal).values("pk"), Team.objects.visible_to(principal).values("pk")
    return Actor.objects.filter(
        Q(kind=Actor.Kind.PERSON, member__removed_at=None) | Q(pk__in=agents) | Q(pk__in=teams),
        workspace=principal.workspace_id,
    )


@prepared
def _listed_for(person: Principal) -> QuerySet[Actor]:
    return actors_visible_to(person).select_related("agent", "team").order_by("slug")


@prepared
def _names_for(person: Principal) -> QuerySet[Actor, tuple[UUID, str]]:
    return actors_visible_to(person).values_list("pk", "name")


def is_archived(actor: Actor) -> bool:
    return (actor.is_agent and actor.agent.archived) or (actor.is_team and actor.team.archived)


def assignable(principal: Principal, actor_id: UUID | None, *, field: str) -> Actor | None:
    if actor_id is None:
        return None
    actor = actors_visible_to(principal).select_related("agent", "team").filter(pk=actor_id).first()
    if actor is None:
        raise Invalid.at(field, "There is no person, agent or team with this id.")
    if is_archived(actor):
        raise Invalid.at(field, f"{actor.name} is archived. Restore it, or choose someone else.")
    if actor.is_team and actor.team.leader.archived:
        raise Invalid.at(field, f"{actor.name}'s leader is archived. Restore it, or give the team another.")
    return actor


@dataclass
class Mentioned:
    actors: dict[str, Actor] = field(default_factory=dict)  # by the folded name that was typed
    ambiguous: dict[str, list[Actor]] = field(default_factory=dict)  # by what was typed
    unknown: list[str] = field(default_factory=list)
    everyone: bool = False

    @property
    def anyone(self) -> bool:
        return bool(self.actors or self.ambiguous or self.everyone)

    def for_storage(self) -> dict[str, str]:
        return {name: str(actor.pk) for name, actor in self.actors.items()}

    def stored_over(self, old_mentions: Mapping[str, str], text: str) -> dict[str, str]:
        """After an edit. Earlier mentions that the editor can't see stay, while the text has them."""
        folded = fold(text)
        return {typed: pk for typed, pk in old_mentions.items() if f"@{typed}" in folded} | self.for_storage()


class Directory:
    def __init__(self, principal: Principal) -> None:
        self._principal = principal

    @cached_property
    def _actors(self) -> list[Actor]:
        return _listed_for(Principal.of(self._principal.member))

    @cached_property
    def _by_name(self) -> dict[str, list[Actor]]:
        """A slug outranks a name, and a name a former one, so that every slug reaches exactly one actor."""
        active = [actor for actor in self._actors if not is_archived(actor)]
        return (
            _grouped((former, actor) for actor in self._actors for former in actor.former_names)
            | _grouped((actor.name, actor) for actor in self._actors)
            | _grouped((actor.name, actor) for actor in active)
            | _grouped((actor.slug, actor) for actor in self._actors)
        )

    def called(self, name: str) -> list[Actor]:
        """Whoever has this id, slug or name."""
        by_id = [actor for actor in self._actors if str(actor.pk) == name]
        return by_id or self._by_name.get(fold(name.strip().removeprefix("@")), [])

    def mentioned_in(self, text: str) -> Mentioned:
        found = Mentioned()
        if "@" not in text and "＠" not in text:
            return found
        unknown = {}
        for mention in find_mentions(text, Names(self._by_name)):
            choices = self._by_name.get(mention.name, []) if mention.known else []
            if mention.name == EVERYONE:
                found.everyone = True
            elif len(choices) == 1:
                found.actors[mention.name] = choices[0]
            elif choices:
                found.ambiguous[mention.typed] = choices
            else:
                unknown[mention.name] = mention.typed
        found.unknown = list(unknown.values())
        return found

    def added_in(self, mentioned: Mentioned, *, old_text: str, old_mentions: Mapping[str, str]) -> Mentioned:
        """What an edit adds. A name that this editor finds in the old text isn't new, though it meant no one then."""
        before = self.mentioned_in(old_text)
        known = {*old_mentions.values(), *before.for_storage().values()}
        return Mentioned(
            actors={typed: actor for typed, actor in mentioned.actors.items() if str(actor.pk) not in known},
            ambiguous={typed: among for typed, among in mentioned.ambiguous.items() if typed not in before.ambiguous},
            unknown=[typed for typed in mentioned.unknown if typed not in before.unknown],
            everyone=mentioned.everyone and not before.everyone,
        )

    def labels(self, stored_mentions: Mapping[str, str]) -> dict[str, str]:
        """Today's name for each stored mention that this reader may see, as `markdown.render` takes it."""
        names = self._names_by_id if stored_mentions else {}
        return {EVERYONE: EVERYONE} | {typed: names[pk] for typed, pk in stored_mentions.items() if pk in names}

    @cached_property
    def _names_by_id(self) -> dict[str, str]:
        return {str(pk): name for pk, name in _names_for(Principal.of(self._principal.member))}


def _grouped(pairs: Iterable[tuple[str, Actor]]) -> dict[str, list[Actor]]:
    groups: defaultdict[str, list[Actor]] = defaultdict(list)
    for name, actor in pairs:
        if actor not in groups[fold(name)]:
            groups[fold(name)].append(actor)
    return dict(groups)
