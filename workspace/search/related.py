"""Finding issues that resemble a text, by the rare words that they share with it."""

import math
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import combinations

from workspace.models import Actor, Comment, Issue, Workspace
from workspace.search.lookup import Lookup
from workspace.search.words import MAX_WORD, Term, pairs_in, runs_in
from workspace.text import fold_for_search, is_unspaced

MAX_TERMS = 60
MAX_TITLE_TERMS = 6
MAX_CANDIDATES = 40
MAX_COMMENTS = 200
MAX_READ = 20_000  # characters of each text
SAMPLE = 100  # issues fetched for each word
WEAKEST = 0.4  # of the best score

_MENTION = re.compile(r"(?<![@\w-])@[\w-]+")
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


def stems_of(text: str) -> dict[str, str]:
    """Each stem in order of appearance, with the word that it came from."""
    stems: dict[str, str] = {}
    for run in runs_in(_MENTION.sub(" ", fold_for_search(text[:MAX_READ]))):
        if is_unspaced(run[0]):
            stems.update({pair: pair for pair in pairs_in(run)})
        elif 2 < len(run) <= MAX_WORD and run.strip("0") and run not in _COMMON_WORDS:
            stems.setdefault(_ENDING.sub("", run), run)
    return stems


def resembling(
    workspace: Workspace, *, title: str, text: str, but: int | None = None, limit: int = 5
) -> list[Resemblance]:
    title_stems = stems_of(title).keys()
    words = dict(list((stems_of(title) | stems_of(text)).items())[:MAX_TERMS])
    weights, candidates = _candidates(workspace, list(words), list(title_stems)[:MAX_TITLE_TERMS], but)
    said = _said_by_people(candidates)
    found = []
    for issue in Issue.objects.filter(pk__in=candidates).only("key", "title", "description", "status").order_by("-pk"):
        in_title = stems_of(issue.title).keys()
        counts = dict.fromkeys(said[issue.pk], 0.5) | dict.fromkeys(stems_of(issue.description), 1)
        counts |= dict.fromkeys(in_title, 2)
        shared = [stem for stem in words if stem in counts]
        # One shared word is a resemblance only if it is much of a short title.
        tells_alone = len(title_stems) <= 3 and any(stem in in_title and stem in title_stems for stem in shared)
        if len(shared) > 1 or tells_alone or len(shared) == len(words):
            score = sum(weights[stem] * counts[stem] * (2 if stem in title_stems else 1) for stem in shared)
            alike = 2 * len(in_title & title_stems) >= 0.6 * (len(in_title) + len(title_stems)) > 0
            found.append(Resemblance(issue, [words[stem] for stem in shared], score, alike))
    best = max((match.score for match in found), default=0)
    strong = [match for match in found if match.likely_duplicate or match.score >= WEAKEST * best]
    return sorted(strong, key=lambda match: (not match.likely_duplicate, -match.score))[:limit]


def _candidates(
    workspace: Workspace, stems: list[str], of_title: list[str], but: int | None
) -> tuple[dict[str, float], list[int]]:
    """How rare each stem is, and the issues worth reading."""
    weights, rough, lookup = {}, Counter[int](), Lookup(workspace.pk)
    newest = workspace.issues.order_by("-pk").values_list("pk", flat=True).first() or 0
    for stem in stems:
        holding = lookup.newest([Term(stem)], limit=SAMPLE)
        # A full sample says how thickly the word is spread.
        among = workspace.issue_count if len(holding) < SAMPLE else min(newest - holding[-1], workspace.issue_count)
        weights[stem] = math.log(1 + among / (1 + len(holding)))
        rough.update(dict.fromkeys(holding, weights[stem]))
    # An old duplicate made of common words is in no sample, so look for nearly the whole title too.
    for size in {len(of_title), max(len(of_title) - 1, 1)} if of_title else ():
        for part in combinations(of_title, size):
            titled = lookup.newest([Term(stem).in_title() for stem in part], limit=10)
            rough.update(dict.fromkeys(titled, 4 * sum(weights[stem] for stem in part)))
    return weights, [pk for pk, _ in rough.most_common(MAX_CANDIDATES) if pk != but]


def _said_by_people(issue_ids: list[int]) -> defaultdict[int, set[str]]:
    """Agents' comments are left out, or Scout would find its own citations."""
    said = defaultdict[int, set[str]](set)
    comments = Comment.objects.filter(issue__in=issue_ids).exclude(author__kind=Actor.Kind.AGENT)
    for issue_id, body in comments.values_list("issue", "body")[:MAX_COMMENTS]:
        said[issue_id].update(stems_of(body[: MAX_READ // 10]))
    return said
