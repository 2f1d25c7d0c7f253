from collections.abc import Callable
from dataclasses import dataclass, field
from uuid import UUID

from runs.models import Run, TeamRun
from workspace.errors import Forbidden
from workspace.principal import Principal


@dataclass(frozen=True)
class RunPrincipal(Principal):
    """An agent at work. Whatever it sets off stays in its run's chain."""

    run: Run = field(kw_only=True)
    needs_lease: bool = field(default=True, kw_only=True)
    record_call: Callable[[], None] | None = field(default=None, kw_only=True)  # within the transaction of its act

    @classmethod
    def at_work(cls, run: Run) -> "RunPrincipal":
        return cls(run.agent.actor, run.person, run=run)

    @classmethod
    def delivering(cls, run: Run) -> "RunPrincipal":
        """For Crewroom's own posting of its answer, which may come after a review."""
        return cls(run.agent.actor, run.person, run=run, needs_lease=False)

    @classmethod
    def required(cls, by: Principal) -> "RunPrincipal":
        if not isinstance(by, cls):
            raise Forbidden("Only a run's own token can do this.")
        return by


@dataclass(frozen=True)
class AutomationPrincipal(Principal):
    """An automation at work, as its person. Whatever it sets off stays in the chain of this firing."""

    automation_id: UUID = field(kw_only=True)
    chain_id: UUID = field(kw_only=True)
    hop: int = field(kw_only=True)


@dataclass(frozen=True)
class TeamPrincipal(Principal):
    """A team starting its members' turns, as its person. They stand in the chain where the leader's first run does."""

    team_run: TeamRun = field(kw_only=True)
    opening: Run = field(kw_only=True)
