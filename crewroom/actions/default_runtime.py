"""The runtime that an agent takes when its manifest names none."""

from agents.models import Agent, Runtime
from crewroom.actions import audit, events
from crewroom.actions.agent_versions import add_version, follow_versions, record_change, revise
from crewroom.actions.writing import acting, require_admin
from workspace.errors import Conflict
from workspace.models import Audited
from workspace.principal import Principal


def choose_default_runtime(*, by: Principal, runtime: Runtime, is_default: bool = True) -> None:
    with acting(by):
        require_admin(by, "choose the default runtime")
        runtime.refresh_from_db()
        if is_default != runtime.is_default:
            audit.record(by, Audited.DEFAULT_CHANGED, "", runtime.pk, runtime=runtime.name if is_default else "none")
        if is_default:
            if not runtime.can_be_default:
                raise Conflict("The default is a model API, or a runtime that its owner has shared.")
            Runtime.objects.filter(workspace=by.workspace_id, is_default=True).update(is_default=False)
        runtime.is_default = is_default
        runtime.save(update_fields=["is_default"])
        waiting = Agent.objects.filter(workspace=by.workspace_id, awaits_default_runtime=True, owner__removed_at=None)
        for agent in waiting.with_details() if is_default else ():
            _move(by, agent, runtime)
        events.announce(by.workspace_id, "runtimes")


def await_default_runtime(agent: Agent) -> None:
    agent.awaits_default_runtime = agent.config.runtime is None
    agent.save(update_fields=["awaits_default_runtime"])


def _move(by: Principal, agent: Agent, runtime: Runtime) -> None:
    """Its owner asked for the default, but not for secrets to go to a computer of someone else's choosing."""
    if runtime.option_faults(agent.config):
        return
    try:
        latest = agent.latest_version.unseal()
        has_secrets = agent.accepted_version.unseal().secrets.all()
    except Conflict:  # its secrets can't be read, so they couldn't be carried over
        return
    setup = latest.with_config(runtime=runtime.pk)
    if has_secrets or agent.awaits_acceptance:
        revise(by, agent, setup, latest)
    else:
        add_version(agent, setup, author=by.actor, changed=["runtime"], accepted=True)
        follow_versions(agent)
        record_change(by, agent, setup, ["runtime"])
