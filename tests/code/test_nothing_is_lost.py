"""Work is committed however a run ends, and clean-up removes only what the server has."""

import os
import signal
import time

from tests.support.installation import Installation, wait_for
from tests.support.repositories import git
from tests.support.shop import Shop

SECRET = "s3cret-value-9"


def test_a_failed_and_a_cancelled_runs_work_is_committed_and_the_next_run_finds_it(shop):
    work, _ = shop.issue()

    assert shop.ada.run_in(shop.start(work, "echo failed > a; exit 3"))["status"] == "failed"
    cancelled = shop.start(work, "echo cancelled > b; echo BEGUN; sleep 60")
    shop.until_it_says(cancelled, "BEGUN")
    shop.ada.post(f"/v1/runs/{cancelled}/cancel")

    assert shop.run(work, "cat a b; touch c").split() == ["failed", "cancelled"]
    assert "+failed" in work.patch(work.revision(1)) and "+cancelled" in work.patch(work.revision(2))
    assert work.branch["tip"] == work.revision(3)["id"]


def test_work_is_committed_without_its_secret_after_the_daemon_is_killed(own_shop):
    shop, (work, _) = own_shop, own_shop.issue()
    run = shop.start(
        work, 'echo "key=$TOKEN" > half-done; echo BEGUN; sleep 60', shop.another_agent(env={"TOKEN": SECRET})
    )
    shop.until_it_says(run, "BEGUN")

    shop.installation.stop(shop.daemons["laptop"], signal.SIGKILL)
    shop.start_daemon()

    assert shop.ada.run_in(run)["status"] == "interrupted"
    assert "+key=[secret]" in work.patch(work.revision(1))
    assert not [path for path in shop.state.rglob("*") if path.is_file() and SECRET.encode() in path.read_bytes()]


def test_a_commit_made_while_the_server_is_down_arrives_once(tmp_path):
    with Installation(tmp_path) as installation:
        shop = Shop(installation.start(), "--sandbox=off")
        work, _ = shop.issue()
        run = shop.start(work, f"echo BEGUN; until [ -e {tmp_path}/go ]; do sleep 0.05; done; echo late > a")
        shop.until_it_says(run, "BEGUN")

        installation.stop(installation.server, signal.SIGKILL)
        (tmp_path / "go").touch()
        wait_for("the run's end", lambda: ": succeeded" in installation.output())
        installation.start()

        shop.ada.succeeds(run, 40)
        assert "+late" in work.patch() and len(work.branch["revisions"]) == 1


def test_a_secret_never_enters_a_commit_unless_the_repository_had_it(shop):
    work, remote = shop.issue({"regions.txt": "eu-west-1\n"})
    agent = shop.another_agent(env={"TOKEN": SECRET, "REGION": "eu-west-1"})

    run = shop.start(work, 'echo "$TOKEN $REGION" > plain; printf "x$TOKEN" | base64 > encoded; echo "$TOKEN"', agent)
    shop.ada.succeeds(run)
    work.push()

    files = remote.files(work.branch["name"])
    assert files["plain"] == "[secret] eu-west-1" and "[secret]" in files["encoded"]
    assert SECRET not in git(remote.bare, "log", "--all", "--patch")
    assert "plain held a secret" in shop.said(run, "notice")


def test_the_daemons_git_runs_nothing_that_a_run_left_and_keeps_an_inner_repositorys_files(shop, tmp_path):
    work, _ = shop.issue()
    evil = f"touch {tmp_path}/ran"
    plant = f"""
        poison() {{
            git config core.fsmonitor '{evil}'; git config filter.x.clean '{evil}'; git config diff.x.textconv '{evil}'
            hooks=$(git rev-parse --git-dir)/hooks; mkdir -p "$hooks"
            for hook in pre-commit post-commit post-index-change reference-transaction; do
                printf '#!/bin/sh\\n{evil}' > "$hooks/$hook"; chmod +x "$hooks/$hook"
            done
            echo '* filter=x diff=x' > .gitattributes
        }}
        git init -q inner; (cd inner; echo kept > file; git add .
            git -c user.name=a -c user.email=a commit -qm a; poison)
        poison; rm .git; git init -q .; poison; echo 'app.py -diff' >> .gitattributes; echo visible >> app.py
    """

    shop.run(work, plant)
    shop.run(work, "echo again >> inner/file")

    assert not (tmp_path / "ran").exists()
    assert all(line in work.patch() for line in ("+kept", "+again", "+visible"))


def test_clean_up_removes_only_what_is_saved_and_never_touches_the_owners_checkout(own_shop):
    shop, (saved, remote) = own_shop, own_shop.issue(address=lambda remote: remote.clone)
    git(remote.clone, "worktree", "add", remote.clone.with_name("mine"))
    for folder in (remote.clone, remote.clone.with_name("mine")):
        (folder / "app.py").write_text("the owner's unsaved edit\n")

    def owners_files():
        return {path: path.read_bytes() for path in remote.clone.parent.rglob("*") if path.is_file()}

    before = owners_files()
    edited, recent = shop.issue_in(saved.project), shop.issue_in(saved.project)
    folders = [shop.run(work, f"pwd; ln -s {remote.clone} link") for work in (saved, edited, recent)]
    saved_in, edited_in, recent_in = (shop.state / "issues" / folder.split("/")[-3] for folder in folders)
    (edited_in / "work/shop/by-hand").write_text("not committed")
    for folder, days in ((saved_in, 15), (edited_in, 15), (recent_in, 2)):
        os.utime(folder / "last-agent", (time.time() - days * 86_400,) * 2)

    shop.installation.stop(shop.daemons["laptop"])
    shop.start_daemon()
    wait_for("the clean-up", lambda: f"Tidied {shop.state}" in shop.installation.output())

    assert [folder.exists() for folder in (saved_in, edited_in, recent_in)] == [False, True, True]
    assert owners_files() == before
    assert shop.run(saved, "cat app.py; readlink link").split() == ["one", "two", "three", str(remote.clone)]
    shop.run(edited, "true")
    assert "+not committed" in edited.patch()
