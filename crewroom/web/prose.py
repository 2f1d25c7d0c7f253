from collections.abc import Iterable, Mapping

from django.utils.safestring import SafeString

from agents.directory import Directory
from workspace import markdown
from workspace.models import Issue
from workspace.models.issues import KEY
from workspace.principal import Principal

MOST_CITED = 1000


class Prose:
    """Renders a page's texts for its reader, with one query for all the issues that they cite."""

    def __init__(self, by: Principal, texts: Iterable[str], directory: Directory | None = None) -> None:
        self._directory, self._base = directory or Directory(by), f"/w/{by.member.workspace.slug}"
        cited = list(dict.fromkeys(key for text in texts for key in KEY.findall(text)))[:MOST_CITED]
        self._titles = (
            dict(Issue.objects.visible_to(by).filter(key__in=cited).values_list("key", "title")) if cited else {}
        )

    def render(self, text: str, mentions: Mapping[str, str] | None = None, *, may_tick: bool = False) -> SafeString:
        issues = frozenset((key, self._titles[key]) for key in KEY.findall(text) if key in self._titles)
        return markdown.render(
            text, self._directory.labels(mentions or {}), markdown.Setting(self._base, issues, may_tick)
        )
