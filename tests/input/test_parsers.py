"""Spoilt input gets a parser's documented error and no other, and swollen input takes time in proportion."""

import gc
import os
import time
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, Phase, given, seed, settings

from tests.input.damage import damaged, swellings
from tests.input.parsers import PARSERS
from tests.support.marks import repeat

SEED, DEEP = int(os.environ.get("FUZZ_SEED", 1)), int(os.environ.get("FUZZ_EXAMPLES", 1000))


def fuzz(strategy, examples):
    limits = settings(
        max_examples=examples, phases=[Phase.generate], database=None, deadline=None, suppress_health_check=HealthCheck
    )
    return lambda check: seed(SEED)(limits(given(strategy)(check)))()


@pytest.mark.parametrize("examples", [20, repeat(DEEP)], ids=["quick", "deep"])
@pytest.mark.parametrize("name", PARSERS)
def test_only_the_documented_error_comes_out(name, examples):
    parser = PARSERS[name]
    for good in parser.seeds:
        parser.read(good)  # or the spoilt ones would prove nothing

    @fuzz(damaged(parser.seeds), examples)
    def _(data):
        with suppress(*parser.errors):
            parser.read(data)


def seconds_for(parser, data):
    """Of CPU, which other work on the machine doesn't lengthen."""
    began = time.process_time()
    with suppress(*parser.errors):
        parser.read(data)
    return time.process_time() - began


@pytest.mark.repeat
@pytest.mark.parametrize("name", PARSERS)
def test_time_grows_no_faster_than_the_input(name):
    parser = PARSERS[name]

    @fuzz(swellings(parser.seeds), DEEP // 10)
    def _(of_size):
        size = parser.longest // 4
        if seconds_for(parser, of_size(size)) > 0.02:
            gc.collect()
            small, large = (
                min(seconds_for(parser, of_size(n) + b" " * turn) for turn in (1, 2)) for n in (size, size * 4)
            )
            assert large < max(9 * small, 0.1), f"{small:.3f} s, then {large:.3f} s for {of_size(40)[:3000]}"
