"""Starting from a configuration that exists: restoring a version, and cloning an agent."""

from agents.config import Access, Secrets, Slug
from agents.models import Agent, Runtime
from agents.setup import Setup
from crewroom.actions.agents import add_agent, changeable, save_setup
from crewroom.actions.default_runtime import await_default_runtime
from crewroom.actions.writing import acting, require_person
from workspace.errors import NotFound
from workspace.inputs import MAX_NAME, Input, Name
from workspace.principal import Principal

_COPY = " copy"


class NewClone(Input):
    name: Name = ""
    slug: Slug = ""


def restore_version(*, by: Principal, agent: Agent, number: int) -> Agent:
    """As a new version. How the agent is found and who may use it stay, and so do its secrets."""
    with acting(by):
        agent = changeable(by, agent)
        version = agent.versions.filter(number=number).first()
        if version is None:
            raise NotFound(f"{agent.name} has no such version.")
        old, latest = version.config, agent.latest_version.unseal()
        staying = ["slug", "access", "allowed_members", "env"]
        if not (old.runtime and Runtime.objects.usable_by(agent.owner).filter(pk=old.runtime).exists()):
            staying.append("runtime")
        config = old.model_copy(update={name: getattr(latest.config, name) for name in staying})
        setup = Setup(config, latest.secrets).with_servers(old.mcp_servers, latest, agent.accepted_version.unseal())
        return save_setup(by, agent, setup, latest, kept=old.examples)


def clone_agent(*, by: Principal, agent: Agent, new: NewClone) -> Agent:
    """What its runs use, so a change that waits for its owner isn't copied."""
    require_person(by, "make an agent")
    with acting(by):
        source = Agent.objects.visible_to(by).with_details().filter(pk=agent.pk).first()
        if source is None:
            raise NotFound("There is no such agent.")
        in_use = Setup(source.config, Secrets()).executing_as(Setup(source.accepted_version.config, Secrets()))
        runtime = Runtime.objects.usable_by(by.member).filter(agents=source).first()
        if runtime is None or runtime.option_faults(in_use.config):
            runtime = Runtime.objects.default_that_suits(in_use.config, by.member)
        setup = in_use.without_secrets().with_config(
            name=new.name or source.name[: MAX_NAME - len(_COPY)].rstrip() + _COPY,
            slug=new.slug,
            runtime=runtime and runtime.pk,
            access=Access.ONLY_ME,
            allowed_members=[],
        )
        clone = add_agent(by, setup, kept=setup.config.examples)
        await_default_runtime(clone)
        return clone
