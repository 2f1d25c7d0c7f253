"""What a build's page shows."""

from functools import cached_property

from agents.drafts import Draft, required_file, written_so_far
from agents.models import Agent
from crewroom.actions.drafts import draft_of
from crewroom.tools.catalogue import Entry, catalogue_of
from crewroom.web.cards import RunCard, cards_for
from crewroom.web.results import ShownField, input_fields, output_fields
from runs.models import Build, Question, Result, Run
from runs.states import RunStatus
from workspace.principal import Principal

MOST_PIECES = 5000  # of a draft that is arriving


class BuildView:
    def __init__(self, by: Principal, build: Build) -> None:
        self._by, self._build = by, build

    @cached_property
    def stages(self) -> list[tuple[str, str]]:
        """Each with the state whose icon it has."""
        build, status = self._build, Build.Status
        if build.way == Build.Way.PROCEDURE:
            names, reached = ["Procedure", "Draft", "Your review"], 2 if build.status == status.IN_REVIEW else 1
        else:
            names, reached = ["Description", "Design", "Trial"], 2 if build.agent_id else 1
        if build.status == status.SUCCEEDED:
            return [(name, "succeeded") for name in names]
        now = {
            status.WAITING: "waiting",
            status.IN_REVIEW: "waiting",
            status.FAILED: "failed",
            status.TRIAL_FAILED: "failed",
            status.CANCELLED: "cancelled",
        }.get(build.status, build.current_run.status if not build.current_run.has_ended else "running")
        return list(zip(names, [*["succeeded"] * reached, now, "pending"], strict=False))

    @cached_property
    def card(self) -> RunCard:
        return self._cards[self._build.run_id]

    @cached_property
    def trial_card(self) -> RunCard | None:
        return self._cards.get(self._build.trial_id)

    @cached_property
    def _cards(self) -> dict[object, RunCard]:
        runs = (
            Run.objects.visible_to(self._by).for_cards().filter(pk__in=[self._build.run_id, self._build.current_run.pk])
        )
        return {card.run.pk: card for card in cards_for(self._by, runs)}

    @cached_property
    def answers(self) -> list[list[str]]:
        return self._build.answers()

    @cached_property
    def questions(self) -> list[Question]:
        return list(self._build.current_run.questions.unanswered().order_by("created_at"))

    @cached_property
    def arriving(self) -> dict[str, str]:
        run = self._build.run
        if run.status != RunStatus.RUNNING:
            return {}
        said = run.events.filter(kind__in=("message", "stdout"), seq__gt=run.before.seq).order_by("seq")
        return written_so_far("".join(piece["text"] for piece in said.values_list("data", flat=True)[:MOST_PIECES]))

    @cached_property
    def draft(self) -> Draft | None:
        return draft_of(self._build)

    @cached_property
    def agent(self) -> Agent | None:
        made = self._build.agent_id
        return Agent.objects.visible_to(self._by).with_details().filter(pk=made).first() if made else None

    @cached_property
    def tools(self) -> list[Entry]:
        chosen = self.agent.config.tools if self.agent else []
        return [entry for entry in catalogue_of(self._by.workspace_id) if entry.name in chosen]

    @property
    def lacks_a_tool(self) -> bool:
        return any(tool.lacks for tool in self.tools)

    @property
    def needs_a_file(self) -> bool:
        return bool(self.agent and required_file(self.agent.config.input_form))

    @property
    def gives(self) -> list[str]:
        fields = (self.agent.config.output_schema or {}).get("properties") if self.agent else None
        return list(fields) if isinstance(fields, dict) else []

    @cached_property
    def sample(self) -> list[ShownField]:
        return input_fields(self._build.trial) if self._build.trial else []

    @cached_property
    def result(self) -> Result | None:
        return Result.objects.filter(run=self._build.trial_id).first() if self._build.trial_id else None

    @cached_property
    def output(self) -> list[ShownField]:
        return output_fields(self.result) if self.result else []
