"""A real server and daemon, with an agent that runs whatever shell script its last message holds."""

from base64 import b64encode
from uuid import uuid4

from tests.support.installation import wait_for
from tests.support.repositories import Remote, Work, project_on

OBEY = (
    'script=$(sed -n "s/.*SCRIPT:\\([A-Za-z0-9+\\/=]*\\).*/\\1/p" | tail -n 1 | base64 -d); eval "$script"; echo Done.'
)


def order(script):
    return f"SCRIPT:{b64encode(script.encode()).decode()}"


class Shop:
    def __init__(self, installation, *flags, env=None):
        self.installation, self.folder, self.flags, self.env = installation, installation.folder, flags, env
        self.ada = installation.person("Ada", "owner", workspace=f"w{uuid4().hex[:8]}")
        self.daemons, self.name = {}, self.ada.workspace
        self.agent = self.agent_on(self.start_daemon())
        self.state = self.folder / f"{self.name}-laptop"

    def start_daemon(self, name="laptop", *flags):
        """Returns its runtime's id."""
        own = [
            f"--name={name}",
            f"--allow-repository={self.folder}/repositories",
            *self.installation.command_tools(sh=OBEY),
        ]
        self.daemons[name] = self.installation.start_daemon(
            self.ada, "--no-detect", *own, *self.flags, *flags, state=f"{self.name}-{name}", env=self.env
        )

        def online():
            return [
                r["id"]
                for r in self.ada.all("/v1/runtimes")
                if r["name"] == f"sh on {name}" and r["availability"] != "offline"
            ]

        return wait_for("the daemon", online)[0]

    def agent_on(self, runtime, **settings):
        return self.ada.post("/v1/agents", name=f"Agent {uuid4().hex[:8]}", runtime=runtime, **settings)

    def another_agent(self, **settings):
        return self.agent_on(self.agent["runtime"], **settings)

    def issue(self, files=None, **repository):
        remote = Remote(self.folder, files)
        project = project_on(self.ada, repository.pop("address", lambda remote: remote.bare)(remote), **repository)
        return self.issue_in(project), remote

    def issue_in(self, project, **fields):
        work = Work(self.ada, self.ada.new_issue(project=project, **fields))
        work.project = project
        return work

    def start(self, work, script, agent=None):
        return self.ada.mention(work.key, agent or self.agent, order(script))

    def run(self, work, script, agent=None):
        """What the script printed, without its last word."""
        return self.ada.succeeds(self.start(work, script, agent), 60)["output"].removesuffix("Done.").strip()

    def said(self, run, kind="stdout"):
        return "".join(event["text"] for event in self.ada.events(run) if event["kind"] == kind)

    def until_it_says(self, run, word):
        wait_for(f"a run to say {word}", lambda: word in self.said(run))

    def close(self):
        for daemon in self.daemons.values():
            self.installation.stop(daemon)
