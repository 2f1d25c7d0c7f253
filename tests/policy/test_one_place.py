"""Crewroom's own tools, and the routes that a run's token reaches, pass one ruling and leave one record."""

import re

import pytest

from crewroom.actions import comments, side_effects
from crewroom.api.urls import urlpatterns
from runs.models import ToolUse
from tests.support.cast import attach, fresh, make_project, open_issue, run_of
from tests.support.rest import Api
from tests.support.teams import call
from workspace.errors import Forbidden, Invalid
from workspace.models import Comment


class Crash(BaseException):
    """Nothing catches it, as nothing outlives a kill."""


def record_of(work):
    return list(run_of(work).tool_uses.order_by("created_at").values_list("tool", "outcome"))


def test_no_route_is_a_way_round_the_policy(start, ada, issue):
    given, other = attach(ada, issue), open_issue(ada).issue
    work, elsewhere = start(policy={"never": ["*"]}), attach(ada, other)
    views = {str(url.pattern): getattr(url.callback, "view_class", None) for url in urlpatterns}
    ruled, api = {}, Api(work.token)

    for route, view in views.items():
        for method in ("get", "post", "patch", "put", "delete") if getattr(view, "open_to_runs", False) else ():
            if hasattr(view, method):
                path = re.sub(r"<uuid:\w+>", str(elsewhere.uid), re.sub(r"<(\w+:)?key>", other.key, route))
                reply = api.send(method.upper(), f"/v1/{path}", {}, **{"Idempotency-Key": route})
                told = re.search(r"Refused: (\w+) .* \(never: \*\)", reply.content.decode())
                ruled[f"{method} {re.sub('<.*?>', '_', route)}"] = told and told[1]

    assert ruled == {
        "get me": None,
        "get runs/_/input-files/_": None,
        "get issues": "search_issues",
        "post issues": "create_issue",
        "post issues/_/comments": "post_comment",
        "post run/questions": "ask_person",
        "post run/push": "push_branch",
        "post run/pull-request": "open_pull_request",
        **{
            f"get issues/_{part}": "get_issue"
            for part in ("", "/history", "/comments", "/attachments", "/attachments/_")
        },
        **dict.fromkeys(
            ("patch issues/_", "post issues/_/place", "post issues/_/attachments", "delete issues/_/attachments/_"),
            "update_issue",
        ),
    }
    assert record_of(work) == [(tool, "refused") for tool in ruled.values() if tool]
    assert api.send("HEAD", f"/v1/issues/{other.key}").status_code == 403
    assert api.get(f"/v1/issues/{issue.key}/attachments/{given.uid}").status_code == 200  # for its folder


def test_a_condition_reads_one_spelling_whatever_the_tool_or_route(start, owner, ada, member, issue):
    project, other = make_project(owner, "Payroll"), open_issue(ada, labels=["Paid"]).issue
    forbidden = {"key": f'== "{other.key}"', "assignee": f'== "{member.actor.slug}"', "project": '== "Payroll"'}
    rules = [
        {"tool": "update_issue", "when": f"has(args.{name}) && args.{name} {is_}"} for name, is_ in forbidden.items()
    ]
    rules += [{"tool": "update_issue", "when": 'has(args.labels) && "Paid" in args.labels'}]
    work = start(policy={"never": [*rules, {"tool": "set_status", "when": 'args.status == "done"'}]})
    api, path = Api(work.token), f"/v1/issues/{issue.key}"
    by_tool = [{"key": f" {other.key.lower()}"}, {"assignee": "@MILO member"}, {"project": "payroll"}]
    by_route = [{"assignee": member.actor.pk}, {"project": project.pk}, {"add_labels": ["PAID"]}, {"status": "DONE"}]

    for changes in (*by_tool, {"labels": ["paid"]}, {"status": "Done"}):
        with pytest.raises(Forbidden, match="never: "):
            call(work, "update_issue", **{"key": issue.key} | changes)
    assert [api.patch(path, **changes).status_code for changes in by_route] == [403] * 4
    assert api.patch(f"/v1/issues/{other.key.lower()}", priority="low").status_code == 403

    assert api.patch(path, status="In review", add_labels=["New"]).status_code == 200
    assert call(work, "update_issue", key=issue.key, assignee="ada")["assignee"] == "Ada Lovelace"
    assert api.patch(path, status="finished").status_code == 400
    assert (fresh(issue).status, record_of(work)[-1]) == ("in_review", ("update_issue", "failed"))


def test_an_act_and_its_record_stand_or_fall_together(start, issue, monkeypatch):
    work = start()

    def comments_after(module, function, error):
        def fail(*_, **__):
            raise error

        with monkeypatch.context() as patch, pytest.raises(type(error)):
            patch.setattr(module, function, fail)
            call(work, "post_comment", key=issue.key, body="Hello")
        found = Comment.objects.filter(body="Hello").count(), record_of(work)
        ToolUse.objects.all().delete()
        return found

    assert comments_after(comments, "keep_refusals", Crash()) == (0, [])
    assert comments_after(comments, "keep_refusals", Invalid("No.")) == (0, [("post_comment", "failed")])
    assert comments_after(side_effects, "_kept", Crash()) == (1, [("post_comment", "succeeded")])


def test_a_read_takes_no_write_lock_and_is_no_work_done(start, issue, monkeypatch):
    work = start()
    monkeypatch.setattr("crewroom.actions.writing._locked", lambda _: pytest.fail("It took the lock."))

    call(work, "get_issue", key=issue.key)
    Api(work.token).get("/v1/issues")

    assert record_of(work) == [("get_issue", "succeeded"), ("search_issues", "succeeded")]
    assert not run_of(work).used_token and not run_of(work).tool_uses.filter(acts=True).exists()
