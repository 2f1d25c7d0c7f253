import pytest

from crewroom.git_address import fault_in, name_of, pull_request_link


@pytest.mark.parametrize(
    "address",
    [
        "https://git.example/acme/shop.git",
        "git@git.example:acme/shop",
        "ssh://git@git.example:22/shop.git/",
        "/srv/a b/shop/.git",
        "~/shop",
    ],
)
def test_an_address_as_people_copy_it(address):
    assert (fault_in(address), name_of(address)) == ("", "shop")


@pytest.mark.parametrize(
    "address",
    [
        "",
        "shop",
        "../shop",
        "-oProxyCommand=x",
        "ext::sh -c id",
        "file:///srv/shop",
        "ssh://-oX/a",
        "a@-oX:b",
        "/a\nb",
        "fd::3",
    ],
)
def test_what_git_could_take_for_an_option_or_a_command_is_refused(address):
    assert "Give an https://" in fault_in(address)


@pytest.mark.parametrize("user", ["ada:hunter2", "ghp_" + "x" * 36])
def test_a_credential_is_refused_and_not_repeated(user):
    assert "Leave the password" in fault_in(f"https://{user}@git.example/shop") and user not in fault_in(user)


@pytest.mark.parametrize(
    ("address", "link"),
    [
        (
            "git@github.com:acme/shop.git",
            "https://github.com/acme/shop/compare/dev...crewroom/a?quick_pull=1&title=A+%26+B",
        ),
        ("ssh://git@ssh.github.com:443/acme/shop", "https://github.com/acme/shop/compare/dev...crewroom/a?"),
        (
            "https://gitlab.example:8443/a/b/shop.git",
            "https://gitlab.example:8443/a/b/shop/-/merge_requests/new?merge_request%5Bsource_branch%5D=crewroom%2Fa&",
        ),
        ("https://git.example/github/shop", ""),
        ("/srv/github/shop", ""),
    ],
)
def test_the_pull_requests_page(address, link):
    made = pull_request_link(address, branch="crewroom/a", into="dev", title="A & B")

    assert made.startswith(link) and bool(made) == bool(link)
