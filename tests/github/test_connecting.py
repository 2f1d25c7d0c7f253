from datetime import timedelta

import pytest
from django.utils import timezone

from crewroom.actions.github_calls import poll_github
from crewroom.actions.github_links import GitHubSettings, try_settings
from crewroom.actions.rotation import rotate_encryption_key
from crewroom.integrations.github.addresses import name_on_github, usual_api_of
from runs.models import GitHubLink, PullRequest
from tests.support.cast import fresh, give_repository
from tests.support.github.server import TOKEN
from tests.support.github.work import deliver, make_calls, poll
from tests.support.marks import repeat
from tests.support.rest import Api
from workspace.errors import Conflict, Invalid
from workspace.models import AuditEntry


@pytest.mark.parametrize(
    ("address", "name", "api"),
    [
        ("git@github.com:acme/shop.git", "acme/shop", "https://api.github.com"),
        ("ssh://git@ssh.github.com:443/acme/shop.js", "acme/shop.js", "https://api.github.com"),
        ("https://acme.ghe.com/acme/shop/", "acme/shop", "https://api.acme.ghe.com"),
        ("https://git.acme.example:8443/acme/shop", "acme/shop", "https://git.acme.example:8443/api/v3"),
        ("https://github.com/acme/..", "", "https://api.github.com"),
    ],
)
def test_a_repositorys_address_gives_its_name_and_api(address, name, api):
    assert (name_on_github(address), usual_api_of(address)) == (name, api)


def test_only_an_admin_connects_and_no_secret_is_shown_twice_or_stored_plain(github, repository, admin, ada, pages):
    path, given = f"/v1/repositories/{repository.pk}/github", {"token": f" {TOKEN}\n", "api_url": f"{github.url}/"}
    assert Api.of(ada).send("PUT", path, given).status_code == 403 and not github.seen
    api = Api.of(admin)

    made = api.send("PUT", path, given).json()

    assert (made["full_name"], made["login"], made["lacks"]) == ("acme/shop", "acme-bot", "")
    later = [api.get(path).text, api.send("PUT", path, given).text, pages(admin).text("/settings/github")]
    later += [str(list(model.objects.values())) for model in (GitHubLink, AuditEntry)]
    assert not [text for text in later if TOKEN in text or made["webhook_secret"] in text]
    assert GitHubLink.objects.get().secrets["webhook"] == made["webhook_secret"]
    assert AuditEntry.objects.filter(kind__startswith="code.github").count() == 2
    assert [Api.of(ada).post(f"{path}/{act}").status_code for act in ("test", "secret")] == [403, 403]


def test_a_fault_is_named_at_its_field(github, repository, owner, issue, settings):
    def fault(of=repository, **given):
        with pytest.raises(Invalid) as refused:
            try_settings(
                by=owner, repository=of, given=GitHubSettings(**{"token": TOKEN, "api_url": github.url} | given)
            )
        return refused.value.message

    assert fault(token="ghp_another").startswith("token: GitHub doesn't know this token")
    assert "token: GitHub has no such" in fault(give_repository(owner, issue, "git@github.com:acme/other.git"))
    assert "isn't on github.com" in fault(give_repository(owner, issue, "git@git.example:acme/shop.git"), api_url="")
    assert "no password" in fault(api_url=f"http://me:word@{github.host}")
    with pytest.raises(Conflict, match="with a URL"):
        fault(give_repository(owner, issue, "/srv/shop"))
    settings.PRIVATE_HOSTS, calls = [], len(github.seen)
    assert "unencrypted" in fault()
    assert "private address" in fault(api_url=github.url.replace("http", "https")) and len(github.seen) == calls


def test_a_test_says_what_the_token_lacks_and_when_it_has_expired(github, connected, owner, pages):
    path = f"/repositories/{connected.link.repository_id}/github/test"
    github.forbidden = {"checks_list_for_ref"}
    assert pages(owner).toast(path) == "Connected to acme/shop as acme-bot."
    assert "read check runs" in pages(owner).text("/settings/github")

    github.token = "another"

    assert pages(owner).toast(path) == "The test failed." and "may have expired" in fresh(connected.link).problem


def test_an_expired_token_shows_and_slows_the_polling_until_it_is_replaced(github, connected, pull, owner, pages):
    github.token = "ghp_theNewToken"
    poll()
    assert all("may have expired" in pages(owner).text(path) for path in ("/issues/ACM-1", "/settings/github"))
    assert PullRequest.objects.get().look_at > timezone.now() + timedelta(minutes=20)

    pages(owner).submit(f"/repositories/{connected.link.repository_id}/github", token=github.token, api_url=github.url)
    poll_github()
    make_calls()

    assert (PullRequest.objects.get().problem, fresh(connected.link).problem) == ("", "")


def test_the_secrets_follow_a_new_key_and_a_new_webhook_secret_ends_the_former(github, connected, pull, owner):
    sealed, link = connected.link.sealed_secrets, connected.link
    rotate_encryption_key()
    assert fresh(link).sealed_secrets != sealed and fresh(link).secrets["token"] == TOKEN

    new = Api.of(owner).post(f"/v1/repositories/{link.repository_id}/github/secret").json()["webhook_secret"]

    signed = [github.delivery("ping", pull, secret) for secret in (connected.secret, new)]
    assert [deliver(link, *delivery).status_code for delivery in signed] == [401, 202]


@pytest.mark.parametrize("how", ["disconnect", repeat("remove"), repeat("move")])
def test_the_token_goes_with_the_connection_and_the_issue_keeps_what_it_knew(
    how, github, pull, repository, owner, pages
):
    api, path = Api.of(owner), f"/v1/repositories/{repository.pk}"
    api.patch(path, address="git@github.com:acme/shop.git")
    assert GitHubLink.objects.exists()

    if how == "move":
        api.patch(path, address="git@github.com:acme/other.git")
    else:
        api.send("DELETE", path + "/github" * (how == "disconnect"))

    github.seen.clear()
    poll()
    assert not GitHubLink.objects.exists() and not github.seen and PullRequest.objects.get().number == 1
    assert "no longer connected" in pages(owner).text("/issues/ACM-1")
