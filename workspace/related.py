"""Finding issues that resemble a text, by the rare words that they share with it."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from itertools import groupby, pairwise

from django.db.models import Case, Count, FloatField, Q, Value, When

from workspace.models.issues import Issue, IssueQuerySet
from workspace.text import fold_for_search, is_unspaced

MAX_TERMS = 24
MAX_CANDIDATES = 100
MAX_READ = 20_000  # characters of each text
MAX_WORD = 64  # anything longer is data, not a word
_WORD = re.compile(r"(?<![@\w-])@[\w-]+|(\w+)")  # mentions aren't words
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|(?<!s)s|e)$")
_COMMON_WORDS = frozenset(
    """about after again all already also and any anyone anything are been before but can check could did does don
    duplicate duplicates find for from get had has have her here his how into issue issues its just know let like look
    may more not now one only other our out please related search see seen should similar some something than thanks
    that the their them then there these they this too was were what when where which while who why will with would
    you your""".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Resemblance:
    issue: Issue
    shared_words: list[str]
    score: float
    likely_duplicate: bool


def terms_of(text: str) -> dict[str, str]:
    """Each stem in order of appearance, with the word that it came from. Unspaced scripts give pairs of characters."""
    terms: dict[str, str] = {}
    for word in _WORD.findall(fold_for_search(text[:MAX_READ])):
        for unspaced, characters in groupby(word, is_unspaced):
            part = "".join(characters)
            if unspaced:
                terms.update({first + second: first + second for first, second in pairwise(part)})
            elif 2 < len(part) <= MAX_WORD and part.strip("0") and part not in _COMMON_WORDS:
                terms.setdefault(_ENDING.sub("", part), part)
    return terms


def resembling(issues: IssueQuerySet, *, title: str, text: str, limit: int = 5) -> list[Resemblance]:
    title_terms = terms_of(title)
    words = dict(list((title_terms | terms_of(text)).items())[:MAX_TERMS])
    if not words:
        return []
    weights = _weights(issues, list(words))
    rough_score = sum(
        (Case(When(search_text__contains=term, then=weight), default=0.0) for term, weight in weights.items()),
        start=Value(0.0, FloatField()),
    )
    candidates = issues.annotate(rough=rough_score).filter(rough__gt=0).order_by("-rough", "-number")[:MAX_CANDIDATES]
    found = []
    for issue in candidates:
        in_title = terms_of(issue.title).keys()
        counts = Counter([*in_title, *(in_title | terms_of(issue.description).keys())])
        shared = [term for term in words if counts[term]]
        # One stray word in two long descriptions is no resemblance.
        if len(shared) > 1 or any(term in in_title or len(words) == 1 for term in shared):
            score = sum(weights[term] * counts[term] * (2 if term in title_terms else 1) for term in shared)
            overlap = len(in_title & title_terms.keys()) / max(len(in_title | title_terms.keys()), 1)
            found.append(Resemblance(issue, [words[term] for term in shared], score, overlap >= 0.5))
    return sorted(found, key=lambda match: (not match.likely_duplicate, -match.score))[:limit]


def _weights(issues: IssueQuerySet, terms: list[str]) -> dict[str, float]:
    holding = {f"term_{index}": Count("pk", filter=Q(search_text__contains=term)) for index, term in enumerate(terms)}
    counts = issues.aggregate(total=Count("pk"), **holding)
    return {term: math.log(1 + counts["total"] / (1 + counts[f"term_{index}"])) for index, term in enumerate(terms)}
