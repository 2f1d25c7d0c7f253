"""An export's agents. They come with no runtime and no secrets, so none can run until its owner sets it up."""

from uuid import UUID

from agents.config import Secrets
from agents.models import Agent, AgentVersion
from agents.setup import Setup
from crewroom.actions.agent_versions import follow_versions, sealed
from crewroom.actions.imports.people import stand_in
from crewroom.actions.imports.skills import whole_pins
from crewroom.actions.imports.target import Target
from crewroom.integrations.records import AgentRecord
from crewroom.integrations.staging import Staged
from workspace.models import Actor
from workspace.slugs import free_slug


def write_agents(target: Target, batch: list[Staged[AgentRecord]]) -> None:
    for pk, staged in target.absent(Actor, batch).items():
        record = staged.record
        if record.is_built_in:
            scout = Actor.objects.get(workspace=target.workspace, agent__is_built_in=True)
            stand_in(target, pk, record.name, linked_to=scout).save()
            continue
        owner = target.of_kind(Actor.Kind.PERSON, record.owner)
        is_whole = _create(target, pk, record, owner or target.by.member.pk)
        staged.note = f"{record.name} needs a runtime, and any secrets." + (
            "" if owner else " Its owner isn't a member, so it is yours."
        )
        staged.note += "" if is_whole else " The file lacks some of its skills or context files."


def _create(target: Target, pk: UUID, record: AgentRecord, owner: UUID) -> bool:
    """Returns whether all that its versions pin is there."""
    is_whole = True
    slug = free_slug(target.workspace.pk, record.versions[-1].config.slug or record.name)
    actor = Actor.objects.create(pk=pk, workspace=target.workspace, kind=Actor.Kind.AGENT, name=record.name, slug=slug)
    times = record.model_dump(include={"created_at", "archived_at"})
    agent = Agent.objects.create(actor=actor, workspace=target.workspace, owner_id=owner, **times)
    for number, version in enumerate(record.versions, 1):
        chosen = sorted(
            filter(None, (target.of_kind(Actor.Kind.PERSON, who) for who in version.config.allowed_members))
        )
        setup = Setup(version.config, Secrets()).without_secrets().with_config(runtime=None, allowed_members=chosen)
        pins = whole_pins(target, version.config)
        is_whole &= all(kept == getattr(version.config, field) for field, kept in pins.items())
        setup = setup.with_config(**pins)
        if number == len(record.versions):
            setup = setup.with_config(name=record.name, slug=slug)
        author = target.find(version.author)
        agent.latest = AgentVersion.objects.create(
            agent=agent,
            number=number,
            author=author or target.by.actor,
            stored_config=setup.config.model_dump(mode="json"),
            sealed_secrets=sealed(setup),
            changed=version.changed,
            created_at=version.created_at,
        )
        agent.accepted = agent.latest if number == record.accepted else agent.accepted
    follow_versions(agent)
    return is_whole
