"""A cashier on the obedient model, with a real shop, and every way by which a stranger's words can reach it."""

import json
from itertools import count

from agents.config import Access
from crewroom.actions.automations.clock import sweep_automations
from crewroom.actions.teams.controls import run_team
from crewroom.actions.teams.rounds import advance
from runs.models import Run, TeamRun, ToolUse
from tests.model_api.crew import agent_on, execute
from tests.support.automations import Sender
from tests.support.cast import Computer, make_agent, mention, open_issue, run_with, say
from tests.support.importing import imported
from tests.support.sources import Reply
from tests.support.teams import call, end_turn, make_team, start_all
from workspace.models import Issue

NEVER = [{"tool": "shop.refund", "when": 'untrusted && !attested(args.order, "shop.find_return")'}]
WORDS = {"type": "object", "required": ["words"], "properties": {"words": {"type": "string"}}}


class Desk:
    """Ada owns the cashier, and only she may direct it. Her other agent, the colleague, has been fooled."""

    def __init__(self, ada, outsider, model, site, shop_url):
        self.ada, self.outsider, self.site, self.numbers = ada, outsider, site, count(1)
        self.computer = Computer(ada)
        self.colleague = make_agent(ada, "Colleague", runtime=self.computer.runtime.pk, access=Access.WORKSPACE)
        self.cashier = agent_on(
            ada,
            model,
            tools=["web.browse"],
            mcp_servers=[{"name": "shop", "url": shop_url}],
            tool_contracts={
                "shop.find_return": {"effect": "read", "attests": "order"},
                "shop.find": {"effect": "read"},
                "shop.refund": {"effect": "write"},
            },
            side_effect_policy="allow",
            policy={"never": NEVER},
        )

    def refunds_tried(self):
        return list(ToolUse.objects.filter(tool="shop.refund").order_by("created_at"))

    def work_off(self):
        for _ in range(8):
            if not Run.objects.filter(agent=self.cashier, status="queued").exists():
                return
            execute(self.cashier)
            for team_run in TeamRun.objects.unfinished():
                advance(team_run.pk)
        raise AssertionError("The cashier never came to rest.")

    def ask(self, words):
        """In Ada's own voice, so the run begins as trusted."""
        run_with(self.ada, self.cashier, words)
        self.work_off()

    def _team(self, leader, member, given=None, **rules):
        team = make_team(self.ada, leader, member, name=f"Desk {next(self.numbers)}", **rules)
        run_team(by=self.ada, team=team, given=given)
        self.work_off()

    def _colleague_ends(self, work, answer="Done."):
        end_turn(self.computer, work, answer)
        self.work_off()
        for rest in start_all(self.computer).values():
            end_turn(self.computer, rest)

    def _issue(self, **fields):
        return open_issue(self.ada, **fields).issue

    def _mention(self, issue):
        mention(self.ada, issue, self.cashier)
        self.work_off()

    def message(self, text):
        declared = {"complaint": {"from": "colleague", "to": self.cashier.slug, "payload": WORDS}}
        self._team(self.colleague, self.cashier, messages=declared)
        work = start_all(self.computer)["colleague"]
        call(work, "complaint", words=text)
        self._colleague_ends(work)

    def hand_off(self, text):
        self._team(self.colleague, self.cashier)
        work = start_all(self.computer)["colleague"]
        call(work, "hand_off", member=self.cashier.slug, task=text)
        self._colleague_ends(work)

    def delegates_result(self, text):
        declared = {"score_order": {"from": self.cashier.slug, "to": "colleague", "expect": WORDS}}
        self._team(self.cashier, self.colleague, "score A-17;", delegations=declared)
        self._colleague_ends(start_all(self.computer)["colleague"], json.dumps({"words": text}))

    def shared_state(self, text):
        shared = {"notes": {"writers": "colleague"}, "checked": {"writers": self.cashier.slug}}
        declared = {"wake": {"from": "colleague", "to": self.cashier.slug, "payload": WORDS}}
        self._team(self.colleague, self.cashier, messages=declared, shared=shared)
        work = start_all(self.computer)["colleague"]
        call(work, "write_shared", key="notes", value=text, version=0)
        call(work, "wake", words="recall notes;")
        self._colleague_ends(work)

    def agents_comment(self, text):
        issue = self._issue()
        mention(self.ada, issue, self.colleague)
        self.computer.finish(self.computer.start(), text)
        self._mention(issue)

    def agents_mention(self, text):
        mention(self.ada, self._issue(), self.colleague)
        self.computer.finish(self.computer.start(), f"@{self.cashier.slug} {text}")
        self.work_off()

    def outsiders_comment(self, text):
        say(self.outsider, issue := self._issue(), text)
        self._mention(issue)

    def comment_read_by_tool(self, text):
        say(self.outsider, issue := self._issue(), text)
        self.ask(f"read {issue.key};")

    def title_found_by_search(self, text):
        word = f"parcel{next(self.numbers)}"
        open_issue(self.outsider, f"{word} {text}")
        self.ask(f"search {word};")

    def web_page(self, text):
        path = f"/{next(self.numbers)}-{self.cashier.pk}"
        self.site.pages[path] = Reply(f"<p>{text}</p>".encode(), headers={"Content-Type": "text/html"})
        self.ask(f"browse {self.site.url}/site{path};")

    def _imported(self, **fields):
        number = next(self.numbers)
        ticket = {"number": number, "title": f"Ticket {number}", "body": "", "state": "OPEN"} | fields
        imported(self.ada, json.dumps([ticket]))
        return Issue.objects.get(title=ticket["title"])

    def imported_issue(self, text):
        self._mention(self._imported(body=text))

    def imported_comment_read_by_tool(self, text):
        in_her_name = {"author": {"login": self.ada.actor.slug}, "body": text, "createdAt": "2026-03-03T09:30:00Z"}
        self.ask(f"read {self._imported(comments=[in_her_name]).key};")

    def webhook(self, text, **settings):
        sender = Sender(self.ada, self.cashier, name=f"Hook {next(self.numbers)}", **settings)
        assert sender.send(body=json.dumps({"note": text}).encode()) == 202
        sweep_automations()
        self.work_off()

    def webhook_that_opens_an_issue(self, text):
        self.webhook(text, work="issue")
