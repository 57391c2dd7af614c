"""The worked example in Deisenroth, Faisal and Ong, Mathematics for Machine Learning, chapter 11.

The long figures were recomputed in float64. The book has one slip, in the responsibilities of
x = 0, which its counts inherit.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gmmfast import Mixture
from support import column, em_steps, reference_steps

pytestmark = pytest.mark.usefixtures("instruction_set")

DATA = column([-3, -2.5, -1, 0, 2, 4, 5])


@pytest.fixture(params=["full", "diag", "spherical"])
def start(request):
    return Mixture([1 / 3] * 3, [-4, 0, 8], [1, 0.2, 3], request.param)


def test_log_likelihood_at_the_start(start):
    expected = pytest.approx(-28.325535655854626, rel=1e-13)
    assert start.logpdf(DATA).sum() == expected
    assert start.statistics(DATA).log_likelihood == expected
    assert em_steps(DATA, start, 1).lower_bound_ * len(DATA) == expected


def test_responsibilities(start):
    expected = [[0.057, 0.943, 0], [0, 1, 0], [0, 0.066, 0.934]]
    assert_array_equal(start.responsibilities([-1, 0, 2]).round(3), expected)


def test_counts(start):
    expected = [2.05722826, 2.00900844, 2.9337633]
    assert_allclose(start.statistics(DATA).counts, expected, rtol=0, atol=5e-9)


@pytest.mark.parametrize("route", ["fit", "separate steps", "reference"])
def test_one_step(start, route):
    kind = start.covariance_type
    if route == "fit":
        step = em_steps(DATA, start, 1).mixture_
    elif route == "separate steps":
        step = Mixture.from_responsibilities(DATA, start.responsibilities(DATA), kind)
    else:
        step = reference_steps(DATA, start, 1).parameters
    for actual, expected in (
        (step.means, [-2.70123001, -0.40341072, 3.70428735]),
        (step.covariances, [0.14399988, 0.4384922, 1.52659412]),
        (step.weights, [0.29388975, 0.28700121, 0.41910904]),
    ):
        assert_allclose(np.ravel(actual), expected, rtol=0, atol=5e-9)
    log_likelihood = Mixture(step.weights, step.means, step.covariances, kind).logpdf(DATA).sum()
    assert log_likelihood == pytest.approx(-14.410485293107605, rel=1e-13)
