from datetime import timedelta

import pytest
from cryptography.fernet import Fernet
from django.utils import timezone

from crewroom.actions.bearers import authenticate
from crewroom.actions.credentials import create_token
from crewroom.actions.invitations import accept_invitation, invite, revoke_invitation
from crewroom.actions.members import change_role, remove_member, rename_member
from crewroom.actions.runtimes import make_pairing_code, share_runtime
from crewroom.actions.workspaces import rename_workspace
from tests.support.cast import add, at_work, configure, fresh, make_agent, mention, say, sees
from workspace.account_forms import Named, NewAccount, NewInvitation
from workspace.errors import Conflict, Forbidden, Invalid, NotFound, Unauthenticated
from workspace.models import Invitation, Member

NINA = NewAccount(name="Nina New", email="Nina@Example.com", password="a long password")


def link_from(by, **fields):
    return invite(by=by, new=NewInvitation(**fields)).link.rpartition("/")[2]


def test_the_last_owner_can_neither_leave_nor_be_demoted(owner, admin):
    with pytest.raises(Conflict, match="last owner"):
        remove_member(by=owner, member=owner.member)
    with pytest.raises(Conflict, match="last owner"):
        change_role(by=owner, member=owner.member, role="admin")

    change_role(by=owner, member=admin.member, role="owner")
    remove_member(by=owner, member=owner.member)
    assert Member.objects.visible_to(admin).get() == admin.member


def test_what_admins_and_members_may_not_do(owner, admin, ada, member):
    add("Otto Owner", "owner")
    for act in (
        lambda: change_role(by=admin, member=admin.member, role="owner"),
        lambda: change_role(by=admin, member=owner.member, role="member"),
        lambda: remove_member(by=admin, member=owner.member),
        lambda: link_from(admin, role="owner"),
        lambda: change_role(by=member, member=member.member, role="admin"),
        lambda: remove_member(by=member, member=ada.member),
        lambda: link_from(member),
        lambda: rename_workspace(by=member, new=Named(name="Mine")),
    ):
        with pytest.raises(Forbidden):
            act()


def test_a_request_already_in_flight_does_not_outlive_a_demotion_or_removal(owner, admin, member, issue):
    change_role(by=owner, member=admin.member, role="member")
    remove_member(by=owner, member=member.member)

    with pytest.raises(Forbidden):
        link_from(admin)
    with pytest.raises(Unauthenticated):
        say(member, issue, "Hello")


def test_removal_stops_all_that_acts_for_a_member_and_keeps_history(
    owner, ada, member, issue, computer, shared_agent, scout
):
    token = create_token(by=ada, new=Named(name="CI")).token
    make_pairing_code(by=ada)
    share_runtime(by=ada, runtime=computer.runtime, shared=True)
    guest = make_agent(member, "Guest", runtime=computer.runtime.pk)
    on_her_computer = mention(member, issue, guest)
    work = computer.start()
    for_her, of_her_agent = mention(ada, issue, scout), mention(member, issue, shared_agent)

    remove_member(by=owner, member=ada.member)

    for act in (lambda: authenticate(token), lambda: at_work(work), computer.heartbeat, computer.connect):
        with pytest.raises(Unauthenticated):
            act()
    assert {(fresh(run).status, fresh(run).reason) for run in (on_her_computer, for_her, of_her_agent)} == {
        ("cancelled", "Ada Lovelace is no longer in the workspace.")
    }
    assert (fresh(shared_agent).archived, fresh(guest).archived, fresh(guest).availability) == (True, False, "offline")
    assert not (sees(ada, shared_agent) or sees(ada, scout) or ada.member.pairing_codes.exists())
    assert fresh(issue).creator.name == issue.comments.get(author=ada.actor).author.name == "Ada Lovelace"


def test_removal_from_one_workspace_leaves_the_others_alone(owner, ada, stranger):
    elsewhere = add("Ada Lovelace", "member", workspace="other")
    agent, token = make_agent(elsewhere, "Bot"), create_token(by=elsewhere, new=Named(name="CI")).token
    assert not sees(ada, agent)

    remove_member(by=owner, member=ada.member)

    assert sees(authenticate(token), agent) and not fresh(agent).archived


def test_someone_who_comes_back_has_none_of_their_former_rights(owner, ada, admin, private_agent):
    configure(ada, private_agent, access="specific", allowed_members=[admin.actor.pk])
    token = create_token(by=admin, new=Named(name="CI")).token
    remove_member(by=owner, member=admin.member)

    back = accept_invitation(secret=link_from(owner), account=admin.member.user)

    assert (back.pk, back.role, sees(admin, private_agent)) == (admin.member.pk, "member", False)
    with pytest.raises(Unauthenticated):
        authenticate(token)


def test_scout_passes_to_another_owner_without_secrets_or_a_proposal(owner, admin, ada, issue, scout):
    heir = add("Otto Owner", "owner")
    configure(owner, scout, env={"KEY": "secret"})
    configure(admin, scout, name="Finder", slug="finder", instructions="Proposed.")
    make_agent(ada, "Scout", slug="scout")

    remove_member(by=owner, member=owner.member)

    scout = fresh(scout)
    assert (scout.owner, scout.slug, scout.config.env, scout.config.instructions) == (heir.member, "finder", [], "")
    assert mention(ada, issue, scout).status == "queued"


def test_secrets_that_cannot_be_read_keep_no_one_in_the_workspace(owner, ada, private_agent, scout, settings):
    heir = add("Otto Owner", "owner")
    configure(owner, scout, env={"KEY": "secret"})
    configure(ada, private_agent, env={"KEY": "secret"}, access="specific", allowed_members=[owner.actor.pk])
    key, settings.ENCRYPTION_KEY = settings.ENCRYPTION_KEY, Fernet.generate_key().decode()

    remove_member(by=heir, member=owner.member)

    settings.ENCRYPTION_KEY = key
    kept = fresh(private_agent).accepted_version.unseal()
    assert (kept.config.allowed_members, kept.secrets.env) == ([], {"KEY": "secret"})
    assert fresh(scout).owner == heir.member


def test_a_renamed_person_keeps_their_slug(ada):
    rename_member(by=ada, new=Named(name="Ada King"))

    assert (fresh(ada.actor).name, fresh(ada.actor).slug) == ("Ada King", "ada")


def test_an_invitation_admits_one_person_in_its_role(admin):
    secret = link_from(admin, role="admin")

    nina = accept_invitation(secret=secret, account=NINA)

    assert (nina.role, nina.user.email, nina.user.check_password(NINA.password)) == ("admin", "nina@example.com", True)
    with pytest.raises(NotFound):
        accept_invitation(secret=secret, account=NINA.model_copy(update={"email": "other@example.com"}))


@pytest.mark.parametrize("end", ["expired", "revoked", "maker demoted", "maker removed"])
def test_an_invitation_ends(end, owner, admin):
    secret = link_from(admin)
    {
        "expired": lambda: Invitation.objects.update(expires_at=timezone.now() - timedelta(seconds=1)),
        "revoked": lambda: revoke_invitation(by=owner, invitation=Invitation.objects.get()),
        "maker demoted": lambda: change_role(by=owner, member=admin.member, role="member"),
        "maker removed": lambda: remove_member(by=owner, member=admin.member),
    }[end]()

    with pytest.raises(NotFound):
        accept_invitation(secret=secret, account=NINA)


def test_an_invitation_outlasts_mistakes_and_promotes_no_member(owner, member):
    secret = link_from(owner, role="owner")

    for field, value in [("password", "short"), ("email", "milo@example.com")]:
        with pytest.raises(Invalid) as refused:
            accept_invitation(secret=secret, account=NINA.model_copy(update={field: value}))
        assert list(refused.value.fields) == [field]
    assert accept_invitation(secret=secret, account=member.member.user).role == "member"
    assert accept_invitation(secret=secret, account=NINA).role == "owner"
