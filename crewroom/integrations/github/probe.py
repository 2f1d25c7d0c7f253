"""Whether a token can do what Crewroom needs, as far as reading can tell."""

from dataclasses import dataclass

from crewroom.integrations.github import checks, replies
from crewroom.integrations.github.client import Account, GitHub, GitHubError, with_github


@dataclass(frozen=True)
class Tested:
    account: Account
    repo: replies.Repo
    login: str
    lacks: str


def probe(account: Account, name: str) -> Tested:
    async def look(github: GitHub) -> Tested:
        user = await github.one(replies.User, "/user")
        repo = await github.one(replies.Repo, "/repos/{+repo}", repo=name)
        if repo.archived:
            raise GitHubError(f"{repo.full_name} is archived, so it takes no pull requests.")
        head = f"{repo.full_name.partition('/')[0]}:{repo.default_branch}"
        await github.all(replies.Pull, "/repos/{+repo}/pulls{?head,per_page}", repo=repo.full_name, head=head)
        try:
            lacks = (await checks.read_checks(github, repo.full_name, f"heads/{repo.default_branch}")).lacks
        except GitHubError as error:
            if error.status not in (404, 409, 422):  # it has no commit yet
                raise
            lacks = ""
        return Tested(account, repo, user.login, lacks)

    return with_github(account, look)
