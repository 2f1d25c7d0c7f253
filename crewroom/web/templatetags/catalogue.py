from django import template

from crewroom.integrations.agent_catalogue.catalogue import Entry, catalogue

register = template.Library()


@register.simple_tag
def catalogue_entries() -> list[Entry]:
    return list(catalogue().values())
