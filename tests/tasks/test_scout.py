import re

import pytest

from crewroom.actions.first_run import open_welcome_issue
from crewroom.actions.upkeep import sweep
from crewroom.celery import RUN_BUILT_IN
from crewroom.tasks import built_in
from runs.models import Refusal, Run
from tests.support.cast import fresh, mention, open_chat, open_issue, say, tell
from workspace.markdown import render


@pytest.fixture
def answer_to(scout):
    def work_on(run):
        built_in.run_built_in(str(scout.runtime_id))
        run = fresh(run)
        assert run.status == "succeeded", run.reason
        assert "not a language model" in run.output
        return run.output

    return work_on


@pytest.fixture
def ask(ada, scout, answer_to):
    """Files these issues, and asks Scout about the last."""

    def about_the_last(*titles, description=""):
        issues = [open_issue(ada, title, description=description).issue for title in titles]
        return answer_to(mention(ada, issues[-1], scout))

    return about_the_last


def test_scout_cites_a_duplicate_first_then_what_is_related_and_nothing_else(ask):
    answer = ask(
        "Export of CSV drops rows and columns", "Time zones", "Exporting a CSV times out", "CSV export times out"
    )

    duplicate, related = answer.split("\n- ")[1:]
    assert duplicate.startswith("ACM-3 ") and "Likely duplicate" in duplicate
    assert related.startswith("ACM-1 ") and "Likely duplicate" not in related


@pytest.mark.parametrize(
    ("titles", "says"),
    [
        (["Export times out"], "no other issues"),
        (["Dark mode", "Export times out"], "found nothing related"),
        (["Dark mode", "Is it?"], "no distinctive words"),
    ],
)
def test_scout_says_when_it_finds_nothing(titles, says, ask):
    assert says in ask(*titles)


@pytest.mark.parametrize(
    "titles",
    [
        ("导出发票时超时", "登录页面空白", "发票导出超时"),
        ("Échec du téléchargement", "Mode sombre", "echec: telechargement"),
    ],
)
def test_scout_matches_in_any_script(titles, ask):
    answer = ask(*titles)

    assert "ACM-1" in answer and "ACM-2" not in answer


@pytest.mark.parametrize(
    "title",
    [
        "@code-reviewer export",
        "export `@code-reviewer",
        "export [click](https://x.example) ![a](https://x.example/a.png)",
        "export <script>alert(1)</script> **loud**",
        "export https://x.example/a_b#@code-reviewer",
    ],
)
def test_a_hostile_title_is_cited_as_text_and_starts_no_one(title, ask, shared_agent):
    html = render(ask(title, "Export"))

    assert (Run.objects.count(), Refusal.objects.count(), html.count("<a ")) == (1, 0, 0) and "ACM-1" in html
    assert "\\" not in html and "<script" not in html and "<strong>loud" not in html


@pytest.mark.parametrize("letter", ["a", "ა"])
def test_a_pasted_blob_does_not_break_the_search(letter, ask):
    blobs = " ".join(letter * length for length in (19_000, 400))

    assert ask(*["Export fails"] * 7, description=blobs).count("Likely duplicate") == 5
    assert len(Run.objects.get().output) < 2_000


def test_scout_searches_for_a_chat_message_and_only_in_its_workspace(ada, stranger, issue, scout, answer_to):
    open_issue(stranger, "Export times out")

    answer = answer_to(tell(ada, open_chat(ada, scout), "Find issues about slow exports"))

    assert "ACM-1" in answer and "OTH-1" not in answer


def test_an_error_fails_the_run_with_a_reason(ada, issue, scout, monkeypatch):
    monkeypatch.setattr(built_in, "investigate", lambda run: 1 / 0)
    run = mention(ada, issue, scout)

    built_in.run_built_in(str(scout.runtime_id))

    assert fresh(run).status == "failed" and "server's log" in fresh(run).reason


def test_the_sweeper_redoes_a_lost_wake_up(ada, issue, scout, monkeypatch, django_capture_on_commit_callbacks):
    sent = []
    monkeypatch.setattr("crewroom.celery.wake", lambda *task: sent.append(task))
    mention(ada, issue, scout)

    with django_capture_on_commit_callbacks(execute=True):
        sweep()

    assert sent == [(RUN_BUILT_IN, [str(scout.runtime_id)])]


def test_the_first_request_that_the_welcome_issue_suggests_finds_the_samples(owner, scout, answer_to):
    welcome = open_welcome_issue(by=owner, agent=scout, with_samples=True)

    answer = answer_to(mention(owner, welcome, scout, "is this known?"))

    assert re.findall(r"ACM-\d", answer)[:2] == ["ACM-1", "ACM-3"]


def test_scout_finds_words_that_stand_only_in_a_comment(ada, issue, scout, answer_to):
    say(ada, issue, "The gateway drops the socket after a minute")

    assert "ACM-1" in answer_to(mention(ada, open_issue(ada, "Gateway closes sockets").issue, scout))
