from agents.config import Access
from crewroom.actions.approvals import decide_approval
from crewroom.actions.questions import ask_question
from runs.models import Approval, Run, SlackLink
from tests.support.batches import advanced, started
from tests.support.cast import at_work, configure, make_agent, mention, run_with
from tests.support.rest import Api
from tests.support.slack.bot import Bot
from workspace.forms import NewQuestion

HELD = {"output_schema": {}, "review_rules": [{"name": "SECRET rule", "when": "true"}]}


def test_approvals_are_one_notice_until_all_are_decided_and_it_shows_no_call(bot, milo, member, admin, issue, computer):
    adam = bot.linked(admin)
    mention(member, issue, bot.agent)
    work = computer.start()
    for approval in [computer.ask(work, key, "deploy --key SECRET") for key in ("first", "second", "third")]:
        decide_approval(by=member, approval=approval, allowed=True)

    [notice] = bot.told(milo)
    assert notice.startswith(f"Code Reviewer waits for your approval on {issue.key} Export times out.")
    assert f"/w/acme/issues/{issue.key}|" in notice and "SECRET" not in notice and not bot.told(adam)

    computer.ask(work, "fourth")
    bot.message(milo, "allow")

    assert len(bot.told(milo)) == 2 and Approval.objects.get(key="fourth").allowed is None


def test_questions_reviews_batches_and_paused_chains_are_told_too(bot, milo, member, issue, computer, ada):
    settings = {"runtime": computer.runtime.pk, "access": Access.WORKSPACE}
    checker, other = make_agent(ada, "Checker", **settings, **HELD), make_agent(ada, "Other", **settings)
    asking = run_with(member, other, "Go")
    ask_question(by=at_work(work := computer.start()), new=NewQuestion(question="SECRET?"))
    computer.finish(work, "")
    run_with(member, checker, "Go")
    held = computer.finish(computer.start(), '{"a": "SECRET"}')
    batch = started(member, checker, 2)
    for _ in range(2):
        advanced(batch)
        computer.finish(computer.start(), "{}")
    advanced(batch)
    mention(member, issue, other)
    while Run.objects.filter(status="queued").exists():
        computer.finish(computer.start(), "@other @code-reviewer go on")

    question, review, rows, chain = told = bot.told(milo)
    assert "Other waits for your answer." in question and f"/runs/{asking.pk}" in question
    assert "Checker waits for your review." in review and f"/runs/{held.pk}" in review
    assert f"/batches/{batch.pk}" in rows and "chain's limit" in chain and "SECRET" not in str(told)


def test_no_notice_goes_to_someone_who_may_no_longer_decide(bot, milo, member, ada, issue, computer):
    mention(member, issue, bot.agent)
    work = computer.start()
    configure(ada, bot.agent, access=Access.ONLY_ME)

    computer.ask(work)

    assert bot.told(milo) == []


def test_one_app_tells_and_notices_can_be_turned_off(slack, bot, member, owner, scout, issue, computer, pages):
    other = Bot(slack, owner, scout)
    there, here = other.linked(member), bot.linked(member)
    mention(member, issue, bot.agent)
    work = computer.start()

    def counts_after_a_wait(key):
        decide_approval(by=member, approval=computer.ask(work, key), allowed=True)
        return len(bot.told(here)), len(other.told(there))

    assert counts_after_a_wait("first") == (1, 0)
    pages(member).submit(f"/settings/slack-links/{SlackLink.objects.get(slack_user=here).pk}/notices")
    assert counts_after_a_wait("second") == (1, 1)
    Api.of(member).patch(f"/v1/slack-links/{SlackLink.objects.get(slack_user=there).pk}", notices=False)
    assert counts_after_a_wait("third") == (1, 1)


def test_a_request_from_slack_that_waits_says_so_privately_even_with_notices_off(bot, milo, computer):
    SlackLink.objects.update(notices=False)
    thread = bot.mention(milo, "deploy")["ts"]

    computer.ask(computer.start())

    assert "waits for your approval" in bot.told(milo)[0] and not bot.replied(thread)
