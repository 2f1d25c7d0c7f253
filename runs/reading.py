"""One run as someone may see it, by a query that is written once: pages and programs ask again and again."""

from uuid import UUID

from django.db.models import QuerySet

from runs.models import Run
from workspace.precompiled import prepared
from workspace.principal import Principal


def one_for_card(by: Principal, id: UUID, *, with_prompts: bool = False) -> Run | None:
    find = _carded_for_person if by.is_person else _carded
    return next(iter(find(by, id, with_prompts=with_prompts)), None)


def _carded(by: Principal, id: UUID, *, with_prompts: bool) -> QuerySet[Run]:
    runs = Run.objects.visible_to(by).for_cards().filter(pk=id)
    return runs.defer(None) if with_prompts else runs


_carded_for_person = prepared(_carded)
