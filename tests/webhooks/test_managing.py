"""The API and the pages."""

import re

import pytest

from tests.support.cast import open_issue, say
from tests.support.rest import Api
from workspace.models import Webhook


def test_an_admin_adds_tests_reads_and_deletes_a_webhook_by_the_api(admin, ada, issue, hook):
    api = Api.of(admin)
    made = api.post("/v1/webhooks", url=hook.receiver.url, events=["comment.created"]).json()
    assert api.send("DELETE", f"/v1/webhooks/{hook.webhook.pk}").status_code == 204
    hook.secret, path = made["secret"], f"/v1/webhooks/{made['id']}"
    hook.receiver.answers += [404]
    test = api.post(f"{path}/test").json()
    for number in range(3):
        say(ada, issue, f"Number {number}")
    sent = hook.news()

    assert api.all("/v1/webhooks") == [api.get(path).json()] == [made | {"secret": None}]
    log = api.all(f"{path}/deliveries?limit=3")
    assert [delivery["id"] for delivery in log] == [request.id for request in reversed(hook.receiver.received)]
    assert api.all(f"{path}/deliveries?status=failed") == log[-1:]
    assert api.get(f"/v1/deliveries/{test['id']}").json()["payload"] == sent[0]
    assert api.post(f"/v1/deliveries/{test['id']}/resend").json()["status"] == "waiting"
    assert hook.news() == sent[:1]
    assert [a["http_status"] for a in api.get(f"/v1/deliveries/{test['id']}").json()["attempts"]] == [404, 200]
    assert api.send("DELETE", path).status_code == 204 and api.get(f"/v1/deliveries/{test['id']}").status_code == 404


def test_a_member_can_neither_see_nor_add_one(hook, ada, pages):
    open_issue(ada)
    api, browser, own, delivery = Api.of(ada), pages(ada), f"/webhooks/{hook.webhook.pk}", hook.log()[0].uid

    refused = [api.get("/v1/webhooks"), api.post("/v1/webhooks"), browser.get("/settings/webhooks")]
    hidden = [api.get(f"/v1{own}/deliveries"), api.post(f"/v1{own}/secret"), api.get(f"/v1/deliveries/{delivery}")]
    hidden += [browser.get(f"/settings{own}"), browser.get(f"/settings/webhooks/deliveries/{delivery}")]

    assert {reply.status_code for reply in refused} == {403} and {reply.status_code for reply in hidden} == {404}


@pytest.mark.parametrize(
    ("given", "says"),
    [
        ({"url": "receiver.invalid/hook"}, "url: Give a whole address"),
        ({"url": "https://receiver.invalid:99999"}, "url: Give a whole address"),
        ({"url": "https://me:hunter2@receiver.invalid"}, "url: Leave out any user name"),
        ({"url": "http://receiver.invalid"}, "url: Use https://"),
        ({"url": "http://{host}/hook"}, "url: 127.0.0.1 is a private address"),
        ({"events": []}, "events: Choose at least one"),
        ({"events": ["issue.deleted"]}, "events: item 1: This should be 'issue.created'"),
        ({"secret": "hunter2"}, "secret: A secret is whsec_"),
    ],
)
def test_bad_settings_are_refused_by_name(admin, receiver, settings, given, says):
    settings.PRIVATE_HOSTS = []
    url = given.get("url", "https://receiver.invalid").format(host=receiver.host)

    reply = Api.of(admin).post("/v1/webhooks", **given | {"url": url})

    assert reply.status_code == 400 and says in reply.json()["error"]["message"] and "hunter2" not in reply.text


def test_the_secret_is_shown_once_and_a_reply_stays_text(hook, admin, pages):
    browser, own = pages(admin), f"/settings/webhooks/{hook.webhook.pk}"
    hook.secret = re.search(r"whsec_[^<]+", browser.submit(f"{own}/secret", overlap_hours="0", secret="").text)[0]
    browser.submit(f"{own}/edit", url=hook.receiver.url, name="Board", events=["run.ended"])
    browser.submit(f"{own}/test")
    assert hook.types() == ["webhook.test"] and Webhook.objects.get().events == ["run.ended"]

    paths = ("/settings/webhooks", own, f"{own}/edit", f"/settings/webhooks/deliveries/{hook.log()[0].uid}")
    shown = [browser.text(path) for path in paths]

    assert all("Board" in html and "whsec_" not in html for html in shown)
    assert all(re.search(r'/settings/webhooks" aria-current', html) for html in (shown[1], shown[-1]))
    assert "&lt;b&gt;said 200&lt;/b&gt;" in shown[-1]
    assert "Choose at least one" in browser.post(f"{own}/edit", url=hook.receiver.url, name="Board").text
