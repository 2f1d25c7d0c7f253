"""A pull request as an issue shows it."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from agents.models import Agent
from crewroom.actions.gate import refusal_to_run
from runs.models import Branch, PullRequest
from runs.pull_requests import Check, Feedback, Standing, as_much_as_fits, in_numbers
from workspace.principal import Principal

_ICONS = {"draft": "git-pull-request-draft", "merged": "git-merge", "closed": "git-pull-request-closed"}
_CHECKS = {"failed": "failed", "pending": "queued", "passed": "succeeded", "skipped": "cancelled"}  # a run's icons
_VERDICTS = {
    "approved": ("succeeded", "approved"),
    "changes_requested": ("blocked", "asked for changes"),
    "commented": ("pending", "commented"),
    "dismissed": ("cancelled", "was dismissed"),
}
MOST_REVIEWERS = 20


@dataclass
class PullCard:
    by: Principal
    branch: Branch
    pull: PullRequest

    @property
    def icon(self) -> str:
        return _ICONS.get(self.pull.state, "git-pull-request")

    @cached_property
    def standing(self) -> Standing:
        return self.pull.standing

    @cached_property
    def checks(self) -> list[tuple[Check, str]]:
        return [(check, _CHECKS[check.state]) for check in self.standing.checks]

    @property
    def checks_in_words(self) -> str:
        counts = Counter(check.state for check in self.standing.checks)
        return ", ".join(f"{number} {state}" for state, number in counts.items())

    @cached_property
    def verdicts(self) -> list[tuple[str, str, str]]:
        all_given = sorted(self.standing.verdicts.items(), key=lambda given: given[1] in ("commented", "dismissed"))
        return [(reviewer, *_VERDICTS[kind]) for reviewer, kind in all_given[:MOST_REVIEWERS]]

    @cached_property
    def offered(self) -> list[Feedback]:
        return self.pull.offered

    @cached_property
    def offer_shown(self) -> list[Feedback]:
        """What one press sends."""
        return as_much_as_fits(self.offered)

    @property
    def offer_in_words(self) -> str:
        return in_numbers(self.offered)

    @cached_property
    def recipient(self) -> Agent | None:
        agent = self.branch.last_run.agent
        return None if refusal_to_run(agent, self.by.member) else agent
