from crewroom.actions.catalogue import clone_from_catalogue
from crewroom.actions.copies import NewClone
from crewroom.integrations.agent_catalogue.catalogue import from_catalogue


def clone(by, slug, **given):
    return clone_from_catalogue(by=by, entry=from_catalogue(slug), new=NewClone(**given))
