"""The runtime and the people that a manifest names, in one workspace."""

from uuid import UUID

from agents.directory import Directory
from agents.models import Agent, Runtime
from workspace.errors import Invalid
from workspace.inputs import near_miss
from workspace.models import Actor, Member
from workspace.principal import Principal
from workspace.text import fold


def runtime_called(by: Principal, name: str, agent: Agent | None) -> UUID:
    """Of several with this name: the one that the agent is on, then the person's own, then the default."""
    present_id = agent.config.runtime if agent else None
    present = Runtime.objects.select_related("daemon").filter(pk=present_id).first() if present_id else None
    if present and fold(name) in map(fold, _names_of(present)):
        return present.pk
    usable = list(Runtime.objects.visible_to(by).exclude(state=Runtime.State.MISSING).order_by("created_at"))
    called = [runtime for runtime in usable if fold(name) in map(fold, _names_of(runtime))]
    own = [runtime for runtime in called if runtime.daemon and runtime.daemon.owner_id == by.member.pk]
    found = own or [runtime for runtime in called if runtime.is_default] or called
    if len(found) == 1:
        return found[0].pk
    if found:
        choices = ", ".join(f"{runtime.name} ({runtime.pk})" for runtime in found[:10])
        raise Invalid.at("runtime", f"Several runtimes are called this. Give the full name or id of one: {choices}.")
    advice = near_miss(name, (known for runtime in usable for known in _names_of(runtime)[1:]))
    advice = advice or f" You can use: {', '.join(sorted({runtime.tool for runtime in usable})[:20])}."
    raise Invalid.at("runtime", f"There is no such runtime, or its owner hasn't shared it.{advice}")


def _names_of(runtime: Runtime) -> tuple[str, ...]:
    return (str(runtime.pk), runtime.tool, runtime.label, runtime.name)


def people_called(by: Principal, names: list[str]) -> list[UUID]:
    people, faults = find_people(by, {f"allowed_members.{place}": name for place, name in enumerate(names)})
    if faults:
        raise Invalid.of(faults)
    return [person.pk for person in people.values()]


def find_people[K](by: Principal, names: dict[K, str]) -> tuple[dict[K, Actor], dict[K, str]]:
    """Those that are found, and why each of the others isn't."""
    directory, people, faults = Directory(by), {}, {}
    slugs = Member.objects.visible_to(by).values_list("actor__slug", flat=True)
    for key, name in names.items():
        found = [actor for actor in directory.called(name) if not actor.can_be_run]
        if len(found) > 1:
            faults[key] = "Several people have this name. Give the slug of one."
        elif not found:
            faults[key] = f"No member of this workspace is called this.{near_miss(name, slugs)}"
        else:
            people[key] = found[0]
    return people, faults
