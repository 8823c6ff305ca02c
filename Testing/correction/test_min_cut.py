import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from musclect.correction.min_cut import min_cut


@pytest.mark.parametrize("scale", [1, 1e15])
@given(seed=st.integers(0, 2**32 - 1))
def test_the_cut_is_as_good_as_the_best_of_all_choices_however_large_the_costs(scale, seed):
    rng = np.random.default_rng(seed)
    first, second = np.array(list(itertools.combinations(range(8), 2)))[rng.random(28) < 0.4].reshape(-1, 2).T
    gain, weight = rng.integers(-9, 10, 8) * float(scale), rng.integers(0, 7, len(first)) * float(scale)

    def value(chosen):
        return gain[chosen].sum() - weight[chosen[first] != chosen[second]].sum()

    best = max(value(np.array(choice)) for choice in itertools.product([False, True], repeat=8))
    assert value(min_cut(gain, first, second, weight, step=1)) == pytest.approx(best)


def test_hard_constraints_hold_and_the_weakest_link_between_them_is_severed():
    gain = np.array([np.inf, 0, 0, -np.inf])
    chosen = min_cut(gain, np.arange(3), np.arange(1, 4), np.array([3e12, 1e12, 2e12]), step=1)
    assert chosen.tolist() == [True, True, False, False]


def test_a_flow_that_sums_past_int32_is_still_cut_right():
    count = 3000
    gain = np.repeat([3e6, -3e6], count)
    gain[-1] = -1e6
    chosen = min_cut(gain, np.arange(count), np.arange(count) + count, np.full(count, 4e6), step=1)
    assert np.flatnonzero(chosen).tolist() == [count - 1, 2 * count - 1]
