from django import template

from crewroom.integrations.agent_catalogue.catalogue import Entry, catalogue
from crewroom.integrations.agent_catalogue.ready_teams import READY_TEAMS, ReadyTeam

register = template.Library()


@register.simple_tag
def catalogue_entries() -> list[Entry]:
    return list(catalogue().values())


@register.simple_tag
def ready_teams() -> tuple[ReadyTeam, ...]:
    return READY_TEAMS
