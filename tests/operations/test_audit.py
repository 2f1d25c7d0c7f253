import csv
import io
import json
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from html import unescape
from pathlib import Path
from re import search
from urllib.parse import urlsplit

import pytest
from django.db import connection, transaction
from django.test import Client
from django.utils import timezone

from agents.config import Access
from agents.providers import Connection, NewProvider, ProviderChanges
from agents.providers import Tested as Probed
from agents.teams.forms import TeamChanges
from crewroom import protocol
from crewroom.actions import (
    agents,
    audit,
    credentials,
    github_links,
    members,
    providers,
    repositories,
    runtimes,
    sign_on,
    two_factor,
)
from crewroom.actions.approvals import decide_approval
from crewroom.actions.automations import changes as automations
from crewroom.actions.hosts import allow_host, disallow_host
from crewroom.actions.invitations import invite, revoke_invitation
from crewroom.actions.pushes import end_push, push_revision
from crewroom.actions.retention import erase_old_transcripts
from crewroom.actions.reviews import send_review
from crewroom.actions.rotation import rotate_encryption_key
from crewroom.actions.teams import changes as teams
from crewroom.actions.teams.settling import Settlement, settle_turn
from crewroom.actions.verdicts import Verdict, review_result
from crewroom.actions.workspaces import rename_workspace
from crewroom.actions.writing import rehearsing
from crewroom.sign_on_settings import SignOn
from runs.automation_settings import SettingsChanges
from runs.models import PullRequest, Run
from tests.support.authenticator import give_two_factor
from tests.support.automations import automate
from tests.support.cast import (
    Computer,
    add,
    configure,
    fresh,
    give_repository,
    let_leases_lapse,
    make_agent,
    make_project,
    mention,
    open_chat,
    open_issue,
    run_of,
    run_with,
    tell,
)
from tests.support.github.server import GitHub
from tests.support.github.work import connect_to, opened, poll
from tests.support.importing import imported
from tests.support.rest import Api, body_of
from tests.support.slack.bot import KEYS, slack_ids
from tests.support.team_runs import begin
from tests.support.teams import make_team
from workspace.account_forms import Named, NewAddress, NewInvitation
from workspace.errors import Invalid
from workspace.forms import RepositoryChanges, Review
from workspace.identity import Identity
from workspace.models import Audited, AuditEntry, Role
from workspace.models.audit import GROUPS, Unchangeable

SECRET, PASSWORD = "s3cret-value-9", "correct horse battery"
# test_processes.py and test_lost_secrets.py see these written.
BY_COMMAND_ALONE = {Audited.BACKED_UP, Audited.RESTORED, Audited.LOST_SECRETS_ERASED}


def last(kind):
    return AuditEntry.objects.filter(kind=kind).latest("created_at")


def everything(workspace=None):
    entries = AuditEntry.objects.filter(workspace=workspace) if workspace else AuditEntry.objects.all()
    return json.dumps(list(entries.values()), default=str)


def use_accounts(owner, member):
    browser, email = Client(), member.member.user.email
    browser.post(urlsplit(link := credentials.make_sign_in_link(member.member.user)).path)
    browser.post("/w/acme/settings/password", {"password": PASSWORD})
    browser.post("/sign-out")
    browser.post("/sign-in", {"login": email.upper(), "password": SECRET})
    browser.post("/sign-in", {"login": email, "password": PASSWORD})
    revoke_invitation(by=owner, invitation=invite(by=owner, new=NewInvitation()).invitation)
    invitation = invite(by=owner, new=NewInvitation(label="Nina")).link
    Client().post(urlsplit(invitation).path, {"name": "Nina New", "email": "nina@example.com", "password": PASSWORD})
    members.rename_member(by=member, new=Named(name="Milo M"))
    members.change_role(by=owner, member=member.member, role=Role.ADMIN)
    issued = credentials.create_token(by=member, new=Named(name="Short-lived"))
    credentials.revoke_token(by=member, token=issued.record)
    return [link.rpartition("/")[2], invitation.rpartition("/")[2], issued.token]


def change_ways_in(owner, settings):
    settings.SIGN_ON = SignOn("https://id.example", "id", SECRET, domains=frozenset({"acme.example"}), workspace="acme")
    user, _ = sign_on.admit(Identity("1", "Dora", "dora@acme.example", is_verified=True, proved_at=None))
    credentials.change_password(user=user, password=PASSWORD)
    sign_on.disconnect(user=user)
    sign_on.connect(user=user, identity=Identity("2", "Dora", "", is_verified=False, proved_at=None))
    credentials.change_email(user=user, new=NewAddress(to="dora@example.com"))
    give_two_factor(owner)
    app, user = give_two_factor(owner), owner.member.user
    codes = two_factor.renew_recovery_codes(user=user)
    two_factor.use_code(user=user, code=codes[0])
    with pytest.raises(Invalid):
        two_factor.use_code(user=user, code=SECRET)
    for required in (True, False):
        two_factor.require_two_factor(by=owner, required=required)
    two_factor.turn_off(user=user)
    give_two_factor(owner)
    two_factor.reset(user=user)
    return [app.key, *codes]


def change_an_agent(ada, admin, computer):
    agent = make_agent(ada, "Coder", runtime=computer.runtime.pk, env={"KEY": SECRET})
    configure(ada, agent, access=Access.SPECIFIC, allowed_members=[admin.actor.pk], env={"KEY": f"{SECRET}!"})
    for decide in (agents.accept_changes, agents.reject_changes):
        proposed = configure(admin, agent, instructions=decide.__name__)
        decide(by=ada, agent=agent, number=proposed.latest_version.number)
    agents.restore_agent(by=ada, agent=agents.archive_agent(by=ada, agent=agent))
    return fresh(agent)


def decide_for_runs(ada, admin, computer, agent, issue):
    repository = give_repository(admin, issue)
    repositories.update_repository(by=admin, repository=repository, changes=RepositoryChanges(setup_command=SECRET))
    mention(ada, issue, agent)
    work = computer.start()
    for allowed in (True, False):
        decide_approval(by=ada, approval=computer.ask(work, str(allowed), f"echo {SECRET}"), allowed=allowed)
    computer.report(work, protocol.Blocked(address="api.example:443", rule="unlisted"))
    allow_host(by=ada, run=run_of(work), address="api.example:443")
    disallow_host(by=ada, daemon=computer.daemon, address="api.example:443")
    revision = computer.commit(work)
    computer.finish(work)
    for problem in (f"Refused: {SECRET}", ""):
        end_push(computer.daemon, protocol.Pushed(id=push_revision(by=ada, revision=revision).pk.hex, problem=problem))
    send_review(by=ada, revision=revision, review=Review(body="Good."))
    computer.finish(computer.start())
    repositories.remove_repository(by=admin, repository=repository)
    held = make_agent(ada, "Held", runtime=computer.runtime.pk, review_rules=[{"name": "All", "when": "true"}])
    run = run_with(ada, held, "Check")
    computer.finish(computer.start())
    review_result(by=ada, run=run, verdict=Verdict(decision="accept"))
    team = make_team(ada, agent, held)
    begin(ada, team)
    cut_off = run_of(computer.start())
    let_leases_lapse()
    settle_turn(by=ada, run=cut_off, given=Settlement(attempt=1, go_on=False))
    teams.update_team(by=ada, team=team, changes=TeamChanges(description="New"))
    teams.restore_team(by=ada, team=teams.archive_team(by=ada, team=team))


def change_an_automation(ada, agent):
    automation = automate(ada, agent, trigger="webhook")
    secret = automations.replace_secret(by=ada, automation=automation)
    automations.update_automation(by=ada, automation=automation, changes=SettingsChanges(prompt=SECRET))
    for act in (automations.pause_automation, automations.resume_automation, automations.delete_automation):
        act(by=ada, automation=automation)
    return secret


def use_slack(ada, agent):
    api, link = Api.of(ada), slack_ids(ada, agent, "In Slack")["slack-links"]
    for path in (f"/v1/slack-links/{link}", f"/v1/agents/{agent.pk}/slack"):
        api.send("DELETE", path)
    return KEYS.values()


def change_a_webhook(owner, admin):
    other = add("Wanda Webhook", Role.ADMIN)
    api, address = Api.of(admin), f"https://receiver.invalid/{SECRET}"
    path = f"/v1/webhooks/{Api.of(other).post('/v1/webhooks', url=address).json()['id']}"
    api.patch(path, name="Board")
    secret = api.post(f"{path}/secret").json()["secret"]
    api.post(f"{path}/pause")
    members.change_role(by=owner, member=other.member, role=Role.MEMBER)
    api.post(f"{path}/resume")
    api.send("DELETE", path)
    return secret


def use_github(ada, admin, settings):
    github, issue = GitHub(), open_issue(ada, project=make_project(admin, "On GitHub").pk).issue
    settings.PRIVATE_HOSTS, repository = [github.host], give_repository(admin, issue, "git@github.com:acme/shop")
    made = connect_to(github, admin, repository)
    connect_to(github, admin, repository)
    mention(ada, issue, make_agent(ada, "Opener", runtime=(own := Computer(ada, "opener")).runtime.pk))
    revision = own.commit(work := own.start())
    own.finish(work)
    opened(ada, revision, own, github, body=SECRET).comment("grace", SECRET)
    poll()
    Api.of(ada).post(f"/v1/pull-requests/{PullRequest.objects.get().pk}/feedback")
    secret = github_links.replace_secret(by=admin, link=made.link).secret
    github_links.disconnect(by=admin, link=made.link)
    github.close()
    return [github.token, made.secret, secret]


def run_the_workspace(admin):
    api, tested = Api.of(admin), Probed(Connection("openai", "https://models.example/v1", SECRET, "m"), {"m": "m"})
    provider = providers.add_provider(by=admin, new=NewProvider(kind="openai"), tested=tested)
    providers.update_provider(by=admin, provider=provider, changes=ProviderChanges(name="Main"))
    providers.remove_provider(by=admin, provider=provider)
    api.patch("/v1/tool-settings", brave_api_key=SECRET)
    api.patch("/v1/budget", monthly_budget_eur=50)
    api.patch("/v1/retention", transcript_days=1)
    api.get("/v1/export")
    imported(admin, "Summary,Issue key\nOld,OLD-1")
    rename_workspace(by=admin, new=Named(name="Acme 2"))
    Run.objects.filter(status="succeeded").update(finished_at=timezone.now() - timedelta(days=2))
    erase_old_transcripts()
    rotate_encryption_key()
    return api.token


@pytest.fixture
def in_transactions(db, monkeypatch):
    """The test's own transaction would hide an entry that is written outside any."""
    save, of_the_test = AuditEntry.save, len(connection.atomic_blocks)

    def checked(entry, **options):
        assert len(connection.atomic_blocks) > of_the_test, entry.kind
        save(entry, **options)

    monkeypatch.setattr(AuditEntry, "save", checked)


@pytest.mark.usefixtures("in_transactions")
def test_every_kind_is_written_by_its_act_and_none_holds_a_secret(
    owner, admin, ada, member, computer, issue, stranger, settings
):
    of_the_stranger = AuditEntry.objects.filter(workspace=stranger.workspace_id)
    before = set(of_the_stranger.values_list("kind", flat=True))
    secrets = [SECRET, PASSWORD, computer.token, *use_accounts(owner, member)]
    agent = change_an_agent(ada, admin, computer)
    secrets += use_slack(ada, agent)
    decide_for_runs(ada, admin, computer, agent, issue)
    secrets += [change_an_automation(ada, agent), run_the_workspace(admin)]
    secrets += [change_a_webhook(owner, admin)]
    secrets += use_github(ada, admin, settings)
    secrets += change_ways_in(owner, settings)
    for shared in (True, False):
        runtimes.share_runtime(by=ada, runtime=computer.runtime, shared=shared)
    runtimes.unpair_daemon(by=ada, daemon=computer.daemon)
    members.remove_member(by=owner, member=ada.member)
    agents.adopt_agent(by=admin, agent=agent)

    listed = Api.of(admin).all("/v1/audit?limit=200")
    assert {entry["kind"] for entry in listed} == set(Audited.values) - BY_COMMAND_ALONE
    manual = (Path(__file__).parents[2] / "docs/operations.md").read_text()
    assert all(search(rf"\| `{kind.replace('.', r'` \|.*`')}`", manual) for kind in Audited)
    assert {kind.partition(".")[0] for kind in Audited} == set(GROUPS)
    assert not [secret for secret in secrets if secret in everything()]
    assert set(of_the_stranger.values_list("kind", flat=True)) - before == {Audited.KEY_ROTATED}
    assert "Sam" not in json.dumps(listed)
    told = {(entry["summary"], entry["how"], json.dumps(entry["details"])) for entry in listed}
    for summary, how, details in [
        ("Milo Member signed in", "browser", {"using": "a password"}),
        ("Olive Owner changed the role of Milo M", "browser", {"role": "admin", "before": "member"}),
        ("Ada Lovelace changed the agent Coder", "browser", {"settings": ["env"], "version": 2}),
        ("Ada Lovelace changed the Access of Coder", "browser", {"access": "specific", "people": ["Adam Admin"]}),
        ("Ada Lovelace changed the team Desk", "browser", {"settings": ["description"]}),
        ("Ada Lovelace changed the automation Digest", "browser", {"settings": ["prompt"]}),
        ("Adam Admin changed tools' keys", "token", {"set": ["brave_api_key"]}),
        ("Adam Admin changed the budget", "token", {"monthly_budget_eur": "200 to 50"}),
        ("Crewroom erased old transcripts", "server", {"runs": 3}),
    ]:
        assert (summary, how, json.dumps(details)) in told


def test_an_act_and_its_entry_stand_or_fall_together(ada, shared_agent, monkeypatch):
    before = everything()
    with rehearsing(ada):
        configure(ada, shared_agent, instructions="Only a preview")
    with suppress(Invalid):
        configure(ada, shared_agent, slug="scout")
    configure(ada, shared_agent, name=shared_agent.name)
    assert everything() == before

    monkeypatch.setattr(AuditEntry, "save", lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        agents.archive_agent(by=ada, agent=shared_agent)
    assert fresh(shared_agent).archived_at is None


def test_nothing_of_a_private_chat_or_an_unknown_address_is_recorded(ada, computer, shared_agent):
    before = everything()
    tell(ada, open_chat(ada, shared_agent), "Between us")
    work = computer.start()
    decide_approval(by=ada, approval=computer.ask(work), allowed=True)
    Client().post("/sign-in", {"login": "nobody@example.com", "password": PASSWORD})
    assert everything() == before

    computer.report(work, protocol.Blocked(address="clinic.example:443", rule="unlisted"))
    allow_host(by=ada, run=run_of(work), address="clinic.example:443")
    assert last(Audited.HOST_ALLOWED).subject == "laptop"
    assert "clinic" not in everything() and str(run_of(work).pk) not in everything()


def test_no_entry_is_changed_or_deleted(owner):
    entry, api = AuditEntry.objects.first(), Api.of(owner)
    entries = AuditEntry.objects.all()

    for change in (entry.save, entry.delete, entries.delete, lambda: entries.update(subject="")):
        with pytest.raises(Unchangeable):
            change()
    assert {api.send(method, "/v1/audit").status_code for method in ("POST", "PUT", "PATCH", "DELETE")} == {405}


def test_the_page_and_the_download_call_settings_what_their_forms_do(owner, pages):
    browser = pages(owner)
    configure(owner, make_agent(owner, "Coder"), max_cost_eur=2, cli_args=["--fast"])
    browser.post("/usage", monthly_budget_eur="7")
    browser.post("/settings/tools/keys?tool=web.search", brave_api_key="a-key")
    browser.post("/settings/tokens", name="CI", scopes="issues:write")

    for shown in (browser.text("/settings/audit"), body_of(browser.get("/settings/audit.csv"))):
        for words in ("CLI arguments, Euros a run", "Euros a month: ", "Brave Search API key", "Write issues"):
            assert words in shown


def test_admins_filter_page_and_download_it(owner, ada, pages, django_assert_max_num_queries):
    members.rename_member(by=ada, new=Named(name="=1+1"))
    with transaction.atomic():
        for number in range(60):
            audit.record(ada, Audited.TOKEN_MADE, f"number {number}")
    late = {"actor_name": "Late", "kind": Audited.EXPORTED, "created_at": datetime(2020, 5, 1, 23, 30, tzinfo=UTC)}
    AuditEntry.objects.create(workspace_id=owner.workspace_id, how="token", **late)
    browser, api, hers = pages(owner), Api.of(owner), f"actor={ada.actor.pk}&kind=token"

    with django_assert_max_num_queries(12):
        first = browser.text(f"/settings/audit?{hers}")
    second = browser.text("/settings/audit" + unescape(search(r'href="(\?[^"]*before=[^"]*)"', first)[1]))
    assert [page.count('data-kind="token.made"') for page in (first, second)] == [50, 10]
    assert "number 59<" in first and "number 0<" in second and "before=" not in second
    assert len(api.all(f"/v1/audit?{hers}&limit=25")) == 60
    assert [entry["actor_name"] for entry in api.all("/v1/audit?since=2020-05-01&until=2020-05-01")] == ["Late"]
    browser.client.cookies["crewroom_zone"] = "Asia/Tokyo"
    assert "May 2, 2020, 08:30:00" in browser.text("/settings/audit?since=2020-05-02&until=2020-05-02")
    for query in ("kind=agents", "since=soon", "until=9999-12-31", "since=2020-05-02&until=2020-05-01", "actor=x"):
        assert api.get(f"/v1/audit?{query}").status_code == 400
        assert 'role="alert">' in browser.text(f"/settings/audit?{query}").partition('id="entries"')[2]

    for download in (browser.get(f"/settings/audit.csv?{hers}"), api.get(f"/v1/export/audit?{hers}")):
        rows = list(csv.DictReader(io.StringIO(body_of(download).removeprefix("\ufeff"))))
        assert (len(rows), rows[0]["Who"], rows[0]["What"]) == (60, "'=1+1", "'=1+1 made the token number 59")
    assert last(Audited.EXPORTED).subject == "the audit log"
    refused = [*map(pages(ada).get, ["/settings/audit", "/settings/audit.csv"])]
    refused += map(Api.of(ada).get, ["/v1/audit", "/v1/export/audit"])
    assert {response.status_code for response in refused} == {403}
