from agents.config import Access
from crewroom import protocol
from crewroom.actions.agents import archive_agent
from crewroom.actions.cancel import cancel_run
from crewroom.actions.questions import ask_question
from runs.models import Run
from tests.support.cast import at_work, configure, let_leases_lapse, mention, run_of
from tests.support.rest import Api
from tests.support.slack.bot import flush_after_the_pause
from tests.support.slack.mock import CHANNEL
from tests.support.team_runs import spend
from workspace.forms import NewQuestion
from workspace.models import Chat, Workspace


def test_direct_messages_are_one_chat_and_a_question_is_answered_there(bot, milo, member, computer):
    bot.message(milo, "Is 1 &lt; 2? See <https://a.example/?a=1&amp;b=2|this>")
    ask_question(by=at_work(work := computer.start()), new=NewQuestion(question="In which base?"))
    computer.finish(work, "")
    assert "Is 1 < 2? See [this](https://a.example/?a=1&b=2)" in run_of(work).prompt

    bot.message(milo, "Ten")
    run = computer.finish(computer.start(), "**Yes.**")
    aside = bot.message(milo, "Thanks", thread=(first := bot.message(milo, "And 3?")["ts"]))
    computer.finish(computer.start(), "Also.")

    assert run.pk == run_of(work).pk and not run.untrusted
    assert bot.told(milo) == ["In which base?", "*Yes.*"] and bot.told(milo, thread=first) == ["Also."]
    assert Chat.objects.get().person == member.member and aside["ts"] in bot.slack.seen


def test_in_a_thread_each_person_has_their_own_run_and_no_private_word_gets_there(bot, milo, admin, member, computer):
    adam = bot.linked(admin)
    bot.message(milo, "My salary is PRIVATE")
    computer.report(private := computer.start(), protocol.Session(id="private", resumed=False))
    computer.finish(private, "Noted: PRIVATE")

    thread = bot.mention(milo, "what is our plan?")["ts"]
    first = computer.finish(work := computer.start(), "Ship it.")
    bot.mention(adam, "when?", thread)
    second = computer.finish(computer.start(), "Today.")

    assert bot.replied(thread) == [f"<@{milo}> Ship it.", f"<@{adam}> Today."]
    assert (first.person, second.person) == (member.member, admin.member)
    assert len({first.conversation, second.conversation, run_of(private).conversation}) == 3
    assert "PRIVATE" not in first.prompt + second.prompt and not work.resume_session


def test_a_chat_that_is_in_slack_takes_no_message_in_crewroom(bot, milo, member, pages):
    bot.mention(milo, "hello")
    chat = Chat.objects.get()

    refused = Api.of(member).post(f"/v1/chats/{chat.pk}/messages", body="Between us…")

    assert refused.status_code == 409 and chat.messages.count() == 1
    assert "This chat is in Slack" in (page := pages(member).text(f"/chats/{chat.pk}")) and "<textarea" not in page


def test_a_refusal_is_told_privately_with_its_reason(slack, bot, milo, ada, issue, computer):
    thread = slack.write(CHANNEL, "A thread", user=milo)["ts"]
    mention(ada, issue, bot.agent)
    spend(computer, work := computer.start(), 1)
    computer.finish(work)
    Workspace.objects.update(monthly_budget_eur=0)
    bot.mention(milo, "one", thread)
    Workspace.objects.update(monthly_budget_eur=200)
    configure(ada, bot.agent, access=Access.ONLY_ME)
    calls = len(slack.calls)
    bot.mention(milo, "two", thread)
    assert "conversations.replies" not in dict(slack.calls[calls:])
    configure(ada, bot.agent, access=Access.WORKSPACE)
    archive_agent(by=ada, agent=bot.agent)
    bot.message(milo, "three")

    budget, access, archived = bot.told(milo)
    assert "budget" in budget and f"<#{CHANNEL}>" in budget and "is archived" in archived
    assert "Access doesn't include Milo Member" in access and bot.agent.name not in access
    assert not (bot.replied(thread) or Chat.objects.exists() or slack.seen)


def test_every_end_is_told_once_and_its_reason_privately(bot, milo, member, computer):
    thread = bot.mention(milo, "try")["ts"]
    computer.finish(work := computer.start(), outcome="failed", reason="No disk on /home/ada <!here>")
    computer.report(work, protocol.Finished(outcome="failed", reason="Again"))
    bot.message(milo, "try")
    computer.report(work := computer.start(), protocol.ToolCall(id="1", title="ls", status="completed"))
    computer.finish(work, "")
    bot.message(milo, "try")
    cancel_run(by=member, run=run_of(computer.start()))
    bot.message(milo, "try")
    computer.start()
    let_leases_lapse()

    failed, silent, stopped, interrupted = bot.told(milo)
    assert bot.replied(thread) == [f"<@{milo}> I couldn't finish. I've sent you the reason."]
    assert "No disk on /home/ada &lt;!here&gt;" in failed and "/w/acme/chats/" in failed
    assert silent == "Done." and "Stopped by Milo Member" in stopped and "went silent" in interrupted


def test_a_request_that_has_to_wait_or_loses_its_files_says_so(bot, milo, ada, computer):
    bot.message(milo, "", subtype="file_share", files=[{"id": "F1"}])
    assert not Run.objects.exists()
    bot.message(milo, "Hello")
    quota = protocol.OverQuota(resets_in_seconds=3600)
    computer.finish(computer.start(), outcome="failed", reason="Over its quota.", over_quota=quota)
    configure(ada, bot.agent, runtime=None)
    bot.message(milo, "One")
    bot.message(milo, "Two")

    files, over_quota, queued = bot.told(milo)
    assert "can't open files" in files and "goes on by itself" in over_quota and "has no runtime" in queued


def test_a_long_thread_is_read_page_by_page_and_others_words_are_untrusted(slack, bot, milo, computer):
    eve = slack.person("Eve Outsider")
    thread = slack.write(CHANNEL, "Checkout is down", user=milo)["ts"]
    for number in range(40):
        slack.write(CHANNEL, f"Clue {number}.", thread, user=eve)
    slack.next_time("conversations.replies", None, None, 20)

    bot.mention(milo, "sum this up", thread)
    bot.mention(milo, "briefly", thread)
    assert not Run.objects.exists()  # it was told to wait, on the second page
    flush_after_the_pause()
    run = computer.finish(computer.start(), "In short: clues.")

    assert [request.text for request in run.requests.order_by("created_at")] == ["sum this up", "briefly"]
    assert run.untrusted and run.prompt.count("Checkout is down") == 1
    assert all(run.prompt.count(f"> **Eve Outsider:** Clue {number}.") == 1 for number in range(40))


def test_ones_own_thread_stays_trusted_and_nothing_is_given_twice(slack, bot, milo, computer):
    thread = bot.mention(milo, "first")["ts"]
    computer.finish(computer.start(), "One.")
    bot.replied(thread)
    slack.write(CHANNEL, "A thought", thread, user=milo)

    bot.mention(milo, "second", thread)

    run = run_of(computer.start())
    assert not run.untrusted and [run.prompt.count(text) for text in ("\nfirst", "One.", "A thought")] == [1, 1, 1]


def test_of_a_very_long_thread_the_newest_is_given(slack, bot, milo, computer):
    thread = slack.write(CHANNEL, "OLDEST", user=milo)["ts"]
    for number in range(5):
        slack.write(CHANNEL, f"Part {number} " + "x" * 7000, thread, user=milo)

    bot.mention(milo, "sum this up", thread)

    prompt = run_of(computer.start()).prompt
    assert "(4 more are left out.)" in prompt and "Part 4" in prompt and "OLDEST" not in prompt
    assert "Cut here" not in prompt


def test_a_thread_that_cannot_be_read_loses_no_request(slack, bot, milo, computer):
    thread = slack.write(CHANNEL, "Checkout is down", user=milo)["ts"]
    slack.next_time("conversations.replies", *[None, "502 Bad Gateway"] * 3)

    bot.mention(milo, "why?", thread)
    flush_after_the_pause()
    flush_after_the_pause()

    prompt = run_of(computer.start()).prompt
    assert "why?" in prompt and "couldn't be read. Slack answered 502" in prompt


def test_requests_keep_their_order_through_an_outage_and_one_that_cannot_be_read_is_told(slack, bot, milo):
    slack.next_time("conversations.history", "503 Service Unavailable")
    bot.message(milo, "one")
    bot.message(milo, "two")
    flush_after_the_pause()
    bot.app.scopes.remove("channels:history")
    bot.mention(milo, "three")

    assert [message.body for message in Chat.objects.get().messages.order_by("created_at")] == ["one", "two"]
    [told] = bot.told(milo)
    assert "missing_scope" in told and "Send it again" in told
