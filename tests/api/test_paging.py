from base64 import b64encode
from urllib.parse import quote

import pytest
from django.utils import timezone

from tests.support.cast import open_issue
from workspace.models import Comment


@pytest.fixture
def comments(ada, issue):
    now = timezone.now()
    Comment.objects.bulk_create(Comment(issue=issue, author=ada.actor, body=str(n), created_at=now) for n in range(205))
    return f"/v1/issues/{issue.key}/comments"


def test_rows_made_in_the_same_instant_each_come_once(api, comments):
    assert sorted(int(comment["body"]) for comment in api.all(f"{comments}?limit=40")) == list(range(205))


def test_a_list_ends_however_many_rows_share_an_instant(api, ada, issue):
    now = timezone.now()
    Comment.objects.bulk_create(Comment(issue=issue, author=ada.actor, body="Hi", created_at=now) for _ in range(1201))
    page = {"next": f"/v1/issues/{issue.key}/comments?limit=200"}

    for _ in range(7):
        page = api.get(page["next"]).json()

    assert (len(page["results"]), page["next"]) == (1, None)


def test_limits(api, comments):
    for limit, size in [
        ("", 50),
        ("1", 1),
        ("200", 200),
        ("201", 200),
        ("9" * 30, 200),
        ("0", 50),
        ("-1", 50),
        ("a", 50),
    ]:
        assert len(api.get(f"{comments}?limit={limit}").json()["results"]) == size


def test_a_new_row_does_not_shift_the_next_page_and_filters_carry_over(api, ada):
    for title in ("Bug", "Bug", "Idea", "Bug"):
        open_issue(ada, title)
    first = api.get("/v1/issues?q=bug&limit=1").json()
    open_issue(ada, "Bug")

    assert [issue["key"] for issue in first["results"] + api.all(first["next"])] == ["ACM-4", "ACM-2", "ACM-1"]


def test_the_next_link_uses_the_public_address(api, comments, settings):
    settings.PUBLIC_URL = "https://crew.example"

    assert api.get(comments).json()["next"].startswith(f"https://crew.example{comments}?")


def encoded(text):
    return quote(b64encode(text.encode()))


def test_a_cursor_that_no_list_gave_out_is_400(api, comments, subtests):
    for path in ("/v1/issues", comments):
        for cursor in ("a", "é", encoded("p=abc"), encoded("p=%00"), encoded("o=-1"), encoded("p=2026-13-45")):
            with subtests.test(f"{path} {cursor}"):
                assert api.get(f"{path}?cursor={cursor}").json()["error"]["code"] == "invalid"


def test_a_cursor_at_the_edge_is_no_server_error(api, comments):
    for path in ("/v1/issues", comments):
        for cursor in ("p=" + "9" * 30, "p=0001-01-01T00:00:00%2B23:00", "o=" + "9" * 30, "r=1", "r=1&o=5"):
            assert api.get(f"{path}?cursor={encoded(cursor)}").status_code in (200, 400)
