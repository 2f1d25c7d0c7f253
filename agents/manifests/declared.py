"""What a file declares, with the way back from each part to its line."""

from dataclasses import dataclass, field

from agents.manifests.definition import AgentManifest, path_of
from agents.manifests.documents import Node
from agents.manifests.faults import Fault, Path
from agents.manifests.team_definition import TeamManifest, TeamSpec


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
    def placements(self) -> list[Placement]:
        return [
            Placement(team, slug, runtime)
            for team in self.teams
            for slug, runtime in team.spec.runtimes.items()
            if slug in team.spec.agents
        ]
