"""What a file declares, with the way back from each part to its line."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from agents.manifests.definition import AgentManifest, path_of
from agents.manifests.documents import Node
from agents.manifests.faults import Fault, Path
from agents.manifests.team_definition import TeamManifest, TeamSpec

# With the first left out for a fault of its own, a fault in the others may only be a consequence.
_DEPENDENTS = {
    "mcp_servers": ("tools", "required_tool_calls", "policy"),
    "tool_contracts": ("policy",),
    "tools": ("required_tool_calls",),
    "input_form": ("examples",),
    "access": ("allowed_members",),
    "runtime": ("model", "fallback_model", "default_effort", "service_tier"),
}


@dataclass(frozen=True)
class Document:
    node: Node
    number: int
    has_lines: bool

    def fault(self, path: Path, message: str) -> Fault:
        found, node = self.node.find(path)
        return Fault(message, node.line if self.has_lines else None, found + path[len(found) :], self.number)


@dataclass(frozen=True)
class DeclaredTeam:
    """Its faulty parts are left out. `faulty` names the fields of its spec that have lost any."""

    manifest: TeamManifest
    document: Document
    faulty: frozenset[str]

    @property
    def slug(self) -> str:
        return self.manifest.metadata.slug

    @property
    def spec(self) -> TeamSpec:
        return self.manifest.spec

    @property
    def has_all_members(self) -> bool:
        return not self.faulty & {"leader", "members"} and bool(self.spec.leader or self.spec.members)

    def fault(self, path: Path, message: str) -> Fault:
        """Takes a path inside its spec, or its slug or name."""
        whole = ("metadata" if path[:1] in (("slug",), ("name",)) else "spec", *path)
        found, node = self.document.node.find(whole)
        is_single = isinstance(node.content, str) and whole[len(found) :] == (0,)  # one name, for a list of one
        return self.document.fault(found if is_single else whole, message)


@dataclass(frozen=True)
class Declared:
    """An agent as a document declares it. Its faulty settings are left out, so that the rest can still be checked."""

    manifest: AgentManifest
    document: Document
    faulty: frozenset[str]

    @property
    def slug(self) -> str:
        return self.manifest.metadata.slug

    def fault(self, field: str, message: str) -> Fault:
        """Takes a setting's name, perhaps followed by `.index` and `.key` parts."""
        setting, _, rest = field.partition(".")
        whole = (*path_of(setting), rest)  # a key may itself hold dots
        is_key = rest and len(self.document.node.find(whole)[0]) == len(whole)
        return self.document.fault(whole if is_key else (*path_of(setting), *filter(None, rest.split("."))), message)

    def faults(self, by_field: Mapping[str, str]) -> list[Fault]:
        """Without those that may only follow from another."""
        left_out = self.faulty | ({"runtime"} & by_field.keys())
        doubtful = {dependent for name in left_out for dependent in _DEPENDENTS.get(name, ())}
        return [self.fault(name, why) for name, why in by_field.items() if name.partition(".")[0] not in doubtful]


@dataclass(frozen=True)
class Placement:
    """An entry of a team's `runtimes`."""

    team: DeclaredTeam
    slug: str
    runtime: str

    def fault(self, message: str) -> Fault:
        return self.team.fault(("runtimes", self.slug), message)


@dataclass(frozen=True)
class Manifest:
    agents: list[Declared]
    faults: list[Fault]
    teams: list[DeclaredTeam] = field(default_factory=list)
    has_unread: bool = False  # documents too faulty to tell what they declare

    @property
    def agents_and_teams(self) -> list[Declared | DeclaredTeam]:
        return [*self.agents, *self.teams]

    @property
    def placements(self) -> list[Placement]:
        return [
            Placement(team, slug, runtime)
            for team in self.teams
            for slug, runtime in team.spec.runtimes.items()
            if slug in team.spec.agents
        ]
