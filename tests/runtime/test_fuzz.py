"""A quick share of bench/robustness/fuzz.py."""

import pytest

from bench.robustness.fuzz import QUICK_CASES, Fuzzer


@pytest.mark.xdist_group("sanitizers")
@pytest.mark.parametrize("parser", QUICK_CASES)
def test_no_input_breaks_a_parser(parser, model, unseen, tmp_path):
    outcomes = getattr(Fuzzer(model, unseen, tmp_path, seed=0), parser)(QUICK_CASES[parser])
    assert outcomes["refused"] > 0
    assert outcomes["taken"] > 0 or parser == "streams"
