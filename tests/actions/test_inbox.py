from email import message_from_bytes, policy

import pytest
from aiosmtpd.controller import Controller
from django.utils import timezone

from crewroom.actions.approvals import decide_approval
from crewroom.actions.inbox import change_inbox, set_subscribed
from crewroom.actions.mail import send_due_mail, set_wants_mail
from crewroom.actions.members import remove_member
from tests.support.cast import edit, inbox_of, let_leases_lapse, make_agent, mention, open_chat, open_issue, say, tell
from tests.support.installation import free_port
from workspace.forms import InboxChange
from workspace.models import Notification

KEY = "ACM-1"


def change_all(person, **change):
    change_inbox(by=person, entries=Notification.objects.all(), change=InboxChange(**change))


def test_one_act_gives_each_person_one_entry_and_its_maker_none(ada, admin, member, owner, issue):
    set_subscribed(by=admin, issue=issue, subscribed=True)

    say(member, issue, "@ada @milo look")

    assert [inbox_of(person) for person in (ada, admin, member, owner)] == [
        [("mention", KEY)],
        [("comment", KEY)],
        [],
        [],
    ]


def test_an_assignee_is_told_and_follows_until_they_unsubscribe(ada, member, issue):
    edit(ada, issue, assignee=member.actor.pk)
    edit(ada, issue, status="in_progress")
    edit(ada, issue, priority="low")
    set_subscribed(by=member, issue=issue, subscribed=False)
    say(ada, issue, "Unheard")

    assert inbox_of(member) == [("assignment", KEY), ("status", KEY)]


def test_all_reaches_every_person_and_no_agent_or_former_member(
    owner, ada, admin, member, stranger, shared_agent, issue
):
    remove_member(by=owner, member=admin.member)

    posted = say(member, issue, "@all the build is broken")

    assert posted.outcomes == []
    assert set(Notification.objects.values_list("member", "kind")) == {(p.member.pk, "everyone") for p in (owner, ada)}


def test_an_agent_gets_no_entry_and_follows_nothing(ada, shared_agent):
    issue = open_issue(ada, assignee=shared_agent.pk, description="@code-reviewer").issue

    assert not Notification.objects.exists() and list(issue.subscribers.all()) == [ada.actor]


def test_editing_tells_only_those_newly_mentioned(ada, admin, member):
    issue = open_issue(ada, description="@milo").issue
    change_all(member, read=True)

    edit(ada, issue, description="@milo and @adam")

    assert [Notification.objects.visible_to(person).unread().count() for person in (member, admin)] == [0, 1]


def test_more_news_brings_an_archived_entry_back_unread(ada, member, issue):
    say(member, issue, "One")
    change_all(ada, read=True, archived=True)

    second = say(member, issue, "Two").comment

    assert list(Notification.objects.values_list("comment", "read", "archived")) == [(second.pk, False, False)]


def test_a_person_changes_only_their_own_inbox(ada, admin, member, issue):
    say(member, issue, "@ada")

    change_all(admin, read=True)

    assert Notification.objects.unread().count() == 1


@pytest.mark.parametrize(
    ("end", "entries"),
    [("failed", [("run_failed", KEY)]), ("silent", [("run_failed", KEY)]), ("succeeded", [("comment", KEY)])],
)
def test_how_a_run_ends_reaches_its_person(member, issue, shared_agent, computer, end, entries):
    mention(member, issue, shared_agent)
    work = computer.start()

    let_leases_lapse() if end == "silent" else computer.finish(work, outcome=end)

    assert inbox_of(member) == entries


def test_a_chats_failed_run_reaches_its_person_alone(member, shared_agent, computer):
    chat = open_chat(member, shared_agent)
    tell(member, chat, "Hello")
    computer.finish(computer.start(), outcome="failed")

    [entry] = Notification.objects.all()
    assert (entry.member, entry.path) == (member.member, f"/w/acme/chats/{chat.pk}")


def test_a_request_for_permission_is_there_only_while_it_waits(ada, issue, shared_agent, computer):
    mention(ada, issue, shared_agent)
    approval = computer.ask(computer.start())
    assert inbox_of(ada) == [("run_waiting", KEY)]

    decide_approval(by=ada, approval=approval, allowed=True)

    assert inbox_of(ada) == []


def test_a_paused_chain_reaches_its_person(ada, issue, computer):
    ping, pong = (make_agent(ada, name, runtime=computer.runtime.pk) for name in ("Ping", "Pong"))
    mention(ada, issue, ping)
    while work := computer.claim():
        computer.finish(work, f"@{ping.slug} @{pong.slug}")

    assert inbox_of(ada).count(("chain_paused", KEY)) == 1


class MailServer:
    def __init__(self, settings):
        self.messages, self.controller = [], Controller(self, hostname="127.0.0.1", port=free_port())
        options = {"host": "127.0.0.1", "port": self.controller.port, "timeout": 5}
        settings.MAILERS = {"default": {"BACKEND": "django.core.mail.backends.smtp.EmailBackend", "OPTIONS": options}}
        self.refuses = "nobody@example.com"

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address == self.refuses:
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.messages.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"

    def after_the_wait(self):
        Notification.objects.exclude(mail_at=None).update(mail_at=timezone.now())
        send_due_mail()
        messages, self.messages = self.messages, []
        return messages


@pytest.fixture
def down(settings):
    return MailServer(settings)


@pytest.fixture
def mail(down):
    down.controller.start()
    yield down
    down.controller.stop()


def test_what_stays_unread_is_mailed_once_with_a_link(mail, ada, admin, member, owner, issue):
    set_wants_mail(by=owner, wanted=False)
    edit(ada, issue, title="Café\r\nBcc: eve@example.com")
    comment = say(member, issue, "@all <b>look</b>").comment
    change_all(admin, read=True)
    send_due_mail()
    assert mail.messages == []

    [message] = mail.after_the_wait()

    assert (message["To"], message["Bcc"], message.get_content_type()) == ("ada@example.com", None, "text/plain")
    assert message["Subject"] == "[Acme] ACM-1 Café Bcc: eve@example.com: Milo Member mentioned everyone"
    assert f"/w/acme/issues/ACM-1#comment-{comment.pk}" in message.get_content()
    assert mail.after_the_wait() == []


def test_mail_waits_for_a_server_that_is_down_and_comes_as_one_message(down, ada, member, issue):
    say(member, issue, "One")
    edit(member, issue, status="done")
    assert down.after_the_wait() == []

    down.controller.start()
    try:
        assert [message["Subject"] for message in down.after_the_wait()] == ["[Acme] 2 updates"]
    finally:
        down.controller.stop()


def test_one_bad_address_holds_up_no_other(mail, owner, ada, member, issue):
    mail.refuses = "ada@example.com"
    say(member, issue, "@all")

    assert [message["To"] for message in mail.after_the_wait()] == ["olive@example.com"]


def test_with_no_mail_server_nothing_is_due(settings, ada, member, issue):
    settings.MAILERS = {}
    say(member, issue, "One")

    assert Notification.objects.get().mail_at is None
