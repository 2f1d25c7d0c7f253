"""The short names by which people and agents are mentioned."""

from itertools import chain, count
from uuid import UUID

from django.utils.text import slugify

from workspace.mentions import EVERYONE
from workspace.models import Actor
from workspace.text import fold


def taken_slugs(workspace_id: UUID, *, but: UUID | None = None) -> set[str]:
    actors = Actor.objects.filter(workspace=workspace_id)
    others = actors.exclude(pk=but) if but else actors
    return {EVERYONE, *map(fold, others.values_list("slug", flat=True))}


def free_slug(workspace_id: UUID, *wishes: str) -> str:
    """The first wish that is free; failing that, the last with a number."""
    taken = taken_slugs(workspace_id)
    slugs = [slug for wish in wishes if (slug := slugify(wish, allow_unicode=True)[:90].strip("-"))] or ["member"]
    numbered = (f"{slugs[-1]}-{number}" for number in count(2))
    return next(slug for slug in chain(slugs, numbered) if fold(slug) not in taken)


def why_taken(slug: str) -> str:
    """The same whatever holds it, since that may be hidden."""
    if fold(slug) == EVERYONE:
        return f"This slug can't be used: @{EVERYONE} mentions everyone. Choose another."
    return (
        "This slug is taken in this workspace, perhaps by something that you can't see. "
        "Choose another, or ask its owner for access."
    )
