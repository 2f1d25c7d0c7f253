from datetime import timedelta

from tests.support.cast import add, open_issue
from workspace.models import Actor, Issue, Member
from workspace.precompiled import precompiled


def test_a_query_is_built_once_and_answers_for_each_set_of_values(ada, issue):
    other, built = open_issue(ada, "Other").issue, []

    @precompiled
    def keys(by, ids, title, since, uid, *, most):
        built.append(most)
        wanted = Issue.objects.visible_to(by).filter(pk__among=ids, created_at__gte=since)
        return wanted.exclude(title=title).exclude(uid=uid).order_by("pk").values_list("key", flat=True)[:most]

    both, long_ago, none = [issue.pk, other.pk], issue.created_at - timedelta(days=1), ada.actor.pk

    assert keys(ada, both, "", long_ago, none, most=5) == [issue.key, other.key]
    assert keys(ada, both, "Other", long_ago, none, most=5) == [issue.key]
    assert keys(ada, both, "", other.created_at, none, most=5) == [other.key]
    assert keys(ada, both, "", long_ago, issue.uid, most=5) == [other.key]
    assert keys(ada, [other.pk], "", long_ago, none, most=5) == [other.key]
    assert keys(ada, [], "", long_ago, none, most=5) == []
    assert keys(ada, both, "", long_ago, none, most=1) == [issue.key]
    assert built == [5, 1]


def test_each_person_gets_their_own_rows(ada):
    @precompiled
    def memberships(by):
        return Member.objects.visible_to(by).filter(pk=by.member.pk, user=by.member.user_id)

    for person in (ada, add("Zoe", "member")):
        assert [member.actor.name for member in memberships(person)] == [person.actor.name]


def test_among_finds_what_in_does(ada, issue):
    assert Actor.objects.get(pk__among={ada.actor.pk}) == ada.actor
    assert Issue.objects.get(creator__among=[ada.actor.pk], key__among=[issue.key, 'it\'s "odd", {too}']) == issue
    assert not Issue.objects.filter(status__among=[issue.status.ljust(40)]).exists()
