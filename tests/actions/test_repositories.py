import pytest

from crewroom import protocol
from crewroom.actions.pushes import end_push, push_revision
from crewroom.actions.repositories import add_repository, remove_repository, update_repository
from tests.support.cast import fresh, give_repository, mention
from workspace.forms import NewRepository, RepositoryChanges

SHOP = "https://git.example/acme/shop.git"


@pytest.fixture
def revision(owner, ada, issue, computer, shared_agent):
    give_repository(owner, issue)
    mention(ada, issue, shared_agent)
    made = computer.commit(work := computer.start())
    computer.finish(work)
    return made


@pytest.mark.parametrize("push_ends", ["before", "after"])
@pytest.mark.parametrize(
    ("old", "new", "is_pushed"),
    [
        (SHOP, "git@git.example:acme/shop.git", True),
        (SHOP, "https://git.example/acme/till.git", False),
        ("/srv/shop", "/srv/shop", True),
        ("/srv/shop", "/srv/till", False),
    ],
)
def test_a_branch_is_pushed_only_if_that_was_to_where_its_repository_now_is(
    old, new, is_pushed, push_ends, revision, owner, ada, computer
):
    def move_to(address):
        update_repository(by=owner, repository=revision.branch.repository, changes=RepositoryChanges(address=address))

    move_to(old)
    ended = protocol.Pushed(id=push_revision(by=ada, revision=revision).pk.hex, problem="")

    if push_ends == "before":
        end_push(computer.daemon, ended)
    move_to(new)
    end_push(computer.daemon, ended)

    assert fresh(revision.branch).pushed == (revision.head if is_pushed else "")


def test_a_repository_that_is_added_again_has_its_branches_but_not_its_old_settings(revision, owner):
    former = revision.branch.repository
    update_repository(by=owner, repository=former, changes=RepositoryChanges(default_branch="v1", setup_command="make"))
    remove_repository(by=owner, repository=former)

    back = add_repository(by=owner, new=NewRepository(project=former.project_id, address=former.address))

    assert (back.branches.get(), back.default_branch, back.setup_command) == (revision.branch, "", "")
