"""What a test comes to, and whether proposed instructions did better. Pure."""

from collections.abc import Sequence
from enum import StrEnum

from runs.bench.measures import Mark, Totals
from workspace.text import counted

type Pair = tuple[Mark, Mark | None]  # a case's mark, and the one that it is held against


class Verdict(StrEnum):
    PENDING = "pending"
    PASSED = "passed"
    REGRESSION = "regression"
    UNKNOWN = "unknown"


class Gain(StrEnum):
    BETTER = "better"
    SAME = "same"
    MIXED = "mixed"
    WORSE = "worse"
    UNKNOWN = "unknown"


def has_regressed(mark: Mark, against: Mark | None) -> bool:
    return mark == Mark.FAILED and against in (None, Mark.PASSED)


def verdict_on(pairs: Sequence[Pair], *, any_answered: bool, against: str = "") -> tuple[Verdict, str]:
    """With a sentence. Two versions that both fail every run, say for a bad key, prove nothing."""
    cases = counted(len(pairs), "case")
    if pending := sum(Mark.PENDING in pair for pair in pairs):
        return Verdict.PENDING, f"{len(pairs) - pending} of {cases} done."
    if regressed := sum(has_regressed(*pair) for pair in pairs):
        how = f"passed on {against} and failed here" if against else "failed"
        return Verdict.REGRESSION, f"{regressed} of {cases} {how}."
    if unknown := sum(mark == Mark.UNKNOWN or (mark, other) == (Mark.FAILED, Mark.UNKNOWN) for mark, other in pairs):
        return Verdict.UNKNOWN, f"{unknown} of {cases} can't be judged: a run was stopped or cut off."
    if not any_answered:
        return Verdict.UNKNOWN, f"No run succeeded, and no case passed on {against}, so nothing can be compared."
    if failed := sum(mark == Mark.FAILED for mark, _ in pairs):
        return Verdict.PASSED, f"No regression, but {failed} of {cases} failed both here and on {against}."
    return Verdict.PASSED, f"All {cases} passed."


def gain_of(pairs: Sequence[Pair], after: Totals, before: Totals) -> tuple[Gain, str]:
    """By the cases that pass; where those are the same, by fields, retries and sources. Never by cost or time."""
    if any(Mark.UNKNOWN in pair for pair in pairs):
        return Gain.UNKNOWN, "It can't be judged: a run was stopped or cut off."
    mended, broken = pairs.count((Mark.PASSED, Mark.FAILED)), pairs.count((Mark.FAILED, Mark.PASSED))
    gains = [f"mends {counted(mended, 'case')}"] * bool(mended)
    losses = [f"breaks {counted(broken, 'case')}"] * bool(broken)
    if not (mended or broken):
        for change, good, bad in (
            (after.present - before.present, "fills more required fields", "fills fewer required fields"),
            (before.retries - after.retries, "needs fewer retries", "needs more retries"),
            (after.sourced - before.sourced, "has more confirmed sources", "has fewer confirmed sources"),
        ):
            gains += [good] * (change > 0)
            losses += [bad] * (change < 0)
    won, lost = " and ".join(gains), " and ".join(losses)
    if won and lost:
        return Gain.MIXED, f"Mixed: it {won}, but {lost}."
    if won or lost:
        return (Gain.BETTER, f"Better on these cases: it {won}.") if won else (Gain.WORSE, f"Worse: it {lost}.")
    return Gain.SAME, "No better: the same cases pass, with as many required fields, retries and sources."
