from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from phonedist.features.gaussians import phone_distances
from support import formula

seeds = st.integers(0, 10**6)


def draw(seed):
    random = np.random.default_rng(seed)
    return [random.normal(random.normal(0, 2, 4), random.uniform(0.3, 3, 4), (n, 4)) for n in random.integers(5, 40, 5)]


def distances(phones, least=10):
    return phone_distances(np.array([[[len(x), *x.sum(0), *(x * x).sum(0)] for x in phones]]), least)[0]


@given(seeds)
def test_equals_the_formula(seed):
    phones = draw(seed)
    expected = [formula(a, b) if min(len(a), len(b)) >= 10 else -1 for a, b in combinations(phones, 2)]
    np.testing.assert_allclose(distances(phones), expected, rtol=1e-5)


@given(seeds, st.floats(1e-4, 1e4), st.floats(-50, 50))
def test_shift_and_scale_change_nothing_even_at_the_floor(seed, scale, shift):
    phones = draw(seed)
    phones[0][:] = 1.0
    np.testing.assert_allclose(distances([(x + shift) * scale for x in phones], 1), distances(phones, 1), rtol=1e-4)


def test_a_constant_column_adds_nothing():
    phones = draw(0)
    np.testing.assert_allclose(distances([np.c_[x, np.full(len(x), 0.1)] for x in phones]), distances(phones))
