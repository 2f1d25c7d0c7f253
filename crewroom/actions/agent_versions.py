"""Storing an agent's configuration as a new version, and making the rest of Crewroom follow it."""

from collections.abc import Sequence

from agents.config import Access, AgentConfig
from agents.examples import Example, example_faults
from agents.models import Agent, AgentVersion, Runtime, Team
from agents.models.runtimes import OPTIONS
from agents.permissions import write_agent_permissions
from agents.setup import Setup
from agents.teams.scenarios import with_slugs
from crewroom.actions import audit, events
from crewroom.actions.cancel import refuse_queued
from crewroom.actions.contracts import contract_faults
from crewroom.actions.gate import refusal_to_run
from runs.states import RunStatus
from workspace.encryption import encrypt
from workspace.errors import Invalid
from workspace.models import Actor, Audited, Member
from workspace.principal import Principal
from workspace.slugs import taken_slugs, why_taken
from workspace.text import fold

MAX_SECRET_CHARACTERS = 256_000
_ACCESS = ("access", "allowed_members")


def sealed(setup: Setup) -> str:
    secrets = setup.secrets.model_dump_json(exclude_defaults=True)
    if len(secrets) > MAX_SECRET_CHARACTERS:
        raise Invalid.at("env", f"Variables and MCP credentials can hold {MAX_SECRET_CHARACTERS:,} characters in all.")
    return "" if secrets == "{}" else encrypt(secrets)


def add_version(
    agent: Agent, setup: Setup, *, author: Actor, changed: list[str], accepted: bool, still_sealed: str = ""
) -> None:
    """`still_sealed` stands for the setup's secrets, where those are carried over unread."""
    agent.latest = AgentVersion.objects.create(
        agent=agent,
        number=agent.latest.number + 1 if agent.latest else 1,
        author=author,
        stored_config=setup.config.model_dump(mode="json"),
        changed=changed,
        sealed_secrets=still_sealed or sealed(setup),
    )
    if accepted:
        agent.accepted = agent.latest


def revise(by: Principal, agent: Agent, setup: Setup, latest: Setup) -> None:
    """Makes the setup the agent's latest version. What another person makes it execute waits for its owner."""
    accepted, is_owner = agent.accepted_version.unseal(), agent.owner_id == by.member.pk
    if is_owner and agent.awaits_acceptance:
        _add_beneath_proposal(by, agent, setup, accepted, latest)
    else:
        executes_the_same = not setup.executing_as(accepted).differences_from(setup)
        changed = setup.differences_from(latest)
        add_version(agent, setup, author=by.actor, changed=changed, accepted=is_owner or executes_the_same)
    follow_versions(agent)
    record_change(by, agent, setup, setup.differences_from(latest))


def record_change(by: Principal, agent: Agent, setup: Setup, changed: list[str]) -> None:
    if settings := [name for name in changed if name not in _ACCESS]:
        version, waits = agent.latest_version.number, agent.awaits_acceptance and agent.owner_id != by.member.pk
        audit.record(
            by,
            Audited.AGENT_CHANGED,
            agent.name,
            agent.pk,
            settings=settings,
            version=version,
            awaits_its_owner=waits or None,
        )
    if len(settings) < len(changed):
        people = sorted(Actor.objects.filter(pk__in=setup.config.allowed_members).values_list("name", flat=True))
        audit.record(
            by,
            Audited.ACCESS_CHANGED,
            agent.name,
            agent.pk,
            access=setup.config.access.replace("_", " "),
            people=people,
        )


def _add_beneath_proposal(by: Principal, agent: Agent, setup: Setup, accepted: Setup, latest: Setup) -> None:
    """The owner's edit takes effect without accepting someone else's, which goes on waiting on top of it."""
    proposer = agent.latest_version.author
    own = setup.executing_as(accepted.with_edit(before=latest, after=setup))
    add_version(agent, own, author=by.actor, changed=own.differences_from(latest), accepted=True)
    if still_proposed := setup.differences_from(own):
        add_version(agent, setup, author=proposer, changed=still_proposed, accepted=False)


def follow_versions(agent: Agent) -> None:
    """What people see follows the latest version; what is executed follows the accepted one."""
    config = agent.config
    if config.slug != agent.slug:
        _rename_in_scenarios(agent, config.slug)
    agent.actor.rename(name=config.name, slug=config.slug)
    agent.actor.avatar = config.avatar
    agent.actor.save()
    agent.runtime_id = agent.accepted_version.config.runtime
    agent.awaits_default_runtime &= config.runtime is None
    agent.max_concurrent_runs = config.max_concurrent_runs
    agent.save()
    agent.versions.exclude(pk__in=[agent.latest_version.pk, agent.accepted_version.pk]).exclude(
        sealed_secrets=""
    ).update(sealed_secrets="")
    agent.versions.filter(pk=agent.accepted_version.pk).update(was_accepted=True)
    write_agent_permissions(agent)
    queued = agent.runs.filter(status=RunStatus.QUEUED)
    for person in Member.objects.filter(pk__in=queued.values("person")):
        if refused := refusal_to_run(agent, person):
            for run in queued.filter(person=person):
                refuse_queued(run, refused)
    events.rights_changed(agent.workspace_id)
    events.agent_changed(agent)
    if queued.exists():
        events.wake(agent.runtime)


def _rename_in_scenarios(agent: Agent, slug: str) -> None:
    for team in Team.objects.filter(seats__actor=agent.pk):
        team.scenarios = [with_slugs(scenario, {agent.slug: slug}) for scenario in team.scenarios]
        team.save(update_fields=["scenarios"])


def check_against_workspace(
    by: Principal, agent: Agent, config: AgentConfig, changed: list[str], kept: Sequence[Example] = ()
) -> None:
    """The rules that a form can't check by itself."""
    faults = contract_faults(config, changed) | example_faults(config.examples, config.input_form, kept)
    if "slug" in changed and fold(config.slug) in taken_slugs(by.workspace_id, but=agent.pk):
        faults["slug"] = why_taken(config.slug)
    if "allowed_members" in changed:
        if Member.objects.visible_to(by).filter(pk__in=config.allowed_members).count() < len(config.allowed_members):
            faults["allowed_members"] = "One of these is not a member of this workspace."
        elif config.allowed_members and config.access != Access.SPECIFIC:
            faults["allowed_members"] = "Set access to specific, to choose people."
    if config.runtime and {"runtime", *OPTIONS} & set(changed):
        faults |= _runtime_faults(by, agent, config, changed)
    if faults:
        raise Invalid.of(faults)


def _runtime_faults(by: Principal, agent: Agent, config: AgentConfig, changed: list[str]) -> dict[str, str]:
    assert config.runtime is not None
    candidates = Runtime.objects.filter(pk=config.runtime)
    moved = "runtime" in changed
    if moved and not candidates.usable_by(by.member).exists():
        return {"runtime": "There is no such runtime, or its owner hasn't shared it."}
    if moved and not candidates.usable_by(agent.owner).exists():
        return {"runtime": f"Share this runtime first: the agent belongs to {agent.owner.actor.name}."}
    return {name: why for name, why in candidates.get().option_faults(config).items() if moved or name in changed}
