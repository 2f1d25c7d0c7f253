import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from crewroom.actions.comment_changes import delete_comment, edit_comment
from tests.support.cast import edit, found_by, open_issue, say
from tests.support.importing import imported
from tests.support.rest import Api
from workspace.forms import CommentEdit
from workspace.models import Issue
from workspace.search.queries import Search

FINDS = [
    "CAFE", "menu café", "caf me", "Straße", "STRASSE", "lodz", "ΚΑΛΗΜΕΡΑ", "ёлка", "हिन्दी", "ＭＥＮＵ",
    "导出", "数据导出", "导", "出", "ログイン", "画面", "ﾛｸﾞｲﾝ", "로그인", "api导出",
    "acm-1", "ACM-1 menu", "1", "100%", "user_id", "id", '"café"', "(menu)", "-menu", "gateway café",
]  # fmt: skip
MISSES = ["afé", "menus", "c", "导入", "出导", "ロクイン", "हिंसा", "acm", "acm-2", "menu OR tea", "NOT menu", "*", "🙂"]


def test_what_is_found(ada, issue, stranger):
    text = "数据导出 is 100% broken for user_id. Straße, Łódź, καλημέρα, Ёлка, हिन्दी. ログイン画面 로그인이 API"
    edit(ada, issue, title="Café menu", description=text)
    say(ada, issue, "The gateway fails")
    open_issue(stranger, "Café menu")

    assert [query for query in FINDS if found_by(ada, query) != ["ACM-1"]] == []
    assert [query for query in MISSES if found_by(ada, query)] == []


def test_the_index_follows_edits_and_deletions(ada, issue):
    first, second = say(ada, issue, "alpha shared").comment, say(ada, issue, "beta shared").comment
    edit(ada, issue, title="Renamed")
    edit_comment(by=ada, comment=first, edit=CommentEdit(body="gamma shared"))
    delete_comment(by=ada, comment=second)

    words = ("export", "renamed", "alpha", "beta", "gamma", "shared")
    assert [word for word in words if found_by(ada, word)] == ["renamed", "gamma", "shared"]


PIECES = [*"\"'*:^()&|!\\-+{}<>,._%\0§¶ é导\u0301", "AND", "NEAR", "a", "ENG-1", "words:", "x" * 70]


@settings(max_examples=150, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text(max_size=20))
def test_any_text_is_a_safe_query(ada, issue, query):
    assert set(found_by(ada, query)) <= {issue.key}
    assert Search(ada.workspace_id, query).best(Issue.objects.all(), 5) in ([], [issue.pk])


def test_a_key_comes_first_then_titles_then_the_rest(ada, issue):
    in_title, in_text = open_issue(ada, "Same as ACM-1").issue, open_issue(ada, description="See ACM-1").issue

    assert Search(ada.workspace_id, "acm-1").best(Issue.objects.all(), 5) == [issue.pk, in_title.pk, in_text.pk]


@pytest.mark.parametrize("limit", [1, 2, 50])
def test_the_api_pages_through_a_search_for_a_key_with_that_issue_first(ada, issue, limit):
    for _ in range(3):
        open_issue(ada, "See ACM-1")

    keys = [row["key"] for row in Api.of(ada).all(f"/v1/issues?q=ACM-1&limit={limit}")]

    assert keys == ["ACM-1", "ACM-4", "ACM-3", "ACM-2"]


def test_a_filter_finds_an_old_match_behind_thousands_of_newer_ones(owner):
    imported(
        owner,
        "Summary,Issue key,Status\nExport,A-1,Blocked\n" + "".join(f"Export,A-{n},Done\n" for n in range(2, 2100)),
    )

    assert [row["key"] for row in Api.of(owner).all("/v1/issues?q=export&status=blocked")] == ["A-1"]


def test_an_issue_with_more_words_than_the_index_takes_can_still_be_written_to(ada, issue):
    for part in range(5):
        say(ada, issue, " ".join(f"w{part}x{number}" for number in range(20_000)))

    assert found_by(ada, "export w0x19999") == [issue.key]
