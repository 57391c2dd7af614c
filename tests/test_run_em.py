"""A user's own model on the library's loop."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gmmfast import ConvergenceWarning, Mixture, run_em
from support import assert_close, assert_mixtures_close, em_steps, start_for


class Gaussians:
    def e_step(self, X, mixture):
        return mixture.responsibilities(X), mixture.logpdf(X).sum()

    def m_step(self, X, responsibilities):
        return Mixture.from_responsibilities(X, responsibilities)


class CensoredLifetimes:
    """Exponential lifetimes, some of which are known only to exceed the time given."""

    def e_step(self, X, mean):
        times, censored = X
        return times + censored * mean, -np.sum(~censored) * np.log(mean) - times.sum() / mean

    def m_step(self, X, lifetimes):
        return lifetimes.mean()


class Scripted:
    """Reports the log-likelihoods in X in turn. Its parameter counts the M-steps."""

    def e_step(self, X, count):
        return count, X[count]

    def m_step(self, X, count):
        return count + 1


def test_takes_the_steps_of_the_built_in_mixture(instruction_set, X):
    start = start_for(X, 3)
    result = run_em(Gaussians(), X, start, tol=0, max_iter=10)
    expected = em_steps(X, start, 10)
    assert (result.n_iter, result.converged) == (10, False)
    assert_mixtures_close(result.params, expected.mixture_, 1e-10)
    assert_close(result.history / len(X), expected.lower_bounds_, 1e-12)


@settings(max_examples=50)
@given(st.integers(0, 1000), st.floats(1e-3, 1e3), st.floats(0, 0.9))
def test_reaches_the_known_maximum(seed, start, censored_share):
    times = np.random.default_rng(seed).exponential(size=50)
    censored = np.arange(50) < 50 * censored_share
    result = run_em(CensoredLifetimes(), (times, censored), start, tol=1e-12)
    assert result.converged
    assert np.diff(result.history).min() > -1e-12
    assert result.params == pytest.approx(times.sum() / np.sum(~censored), rel=1e-5)


def test_stops_at_the_first_small_gain():
    result = run_em(Scripted(), [-9, -5, -4.5, -4.45, 0], 0, tol=0.1)
    assert (result.params, result.converged) == (4, True)
    assert result.history.tolist() == [-9, -5, -4.5, -4.45]


def test_warns_when_out_of_iterations():
    with pytest.warns(ConvergenceWarning, match="max_iter=3"):
        assert not run_em(Scripted(), range(9), 0, max_iter=3).converged


def test_a_fall_is_an_error():
    with pytest.raises(ValueError, match=r"fell from -100 to -100\.001 at iteration 3"):
        run_em(Scripted(), [-200, -100, -100.001], 0)


@pytest.mark.parametrize(
    ("script", "arguments"),
    [
        ([-1e6, -1e6 - 1e-6], {}),
        ([0, -1e-12], {}),
        (np.float32([-100, -100.001]), {}),
        ([-100, -101], {"rounding": 0.1}),
    ],
)
def test_a_fall_within_rounding_is_convergence(script, arguments):
    assert run_em(Scripted(), script, 0, **arguments).converged


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ([np.nan], "NaN at iteration 1.*starting parameters"),
        ([-1, np.inf], "inf at iteration 2.*m_step"),
        ([-np.inf], "-inf at iteration 1"),
    ],
)
def test_likelihood_must_be_finite(script, message):
    with pytest.raises(ValueError, match=message):
        run_em(Scripted(), script, 0)


def test_callback_and_progress_bar(capsys):
    seen = []

    def callback(*arguments):
        seen.append(arguments)
        return len(seen) == 2

    result = run_em(Scripted(), [-3, -2, -1], 0, verbose=1, callback=callback)
    assert seen == [(1, -3, 1), (2, -2, 2)]
    assert (result.params, result.converged) == (2, False)
    assert "log-likelihood" in capsys.readouterr().err


@pytest.mark.parametrize("step", ["e_step", "m_step"])
@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
def test_the_models_own_exception_comes_through(step, error):
    def fail(*arguments):
        raise error

    model = Scripted()
    setattr(model, step, fail)
    with pytest.raises(error):
        run_em(model, [0], 0)


@pytest.mark.parametrize("answer", [1.0, (1, 2, 3), (0, None), (0, "1"), (0, np.zeros(3)), (0, 1j)])
def test_bad_answer_from_the_e_step(answer):
    model = Scripted()
    model.e_step = lambda X, params: answer
    with pytest.raises(TypeError, match="e_step must return"):
        run_em(model, None, 0)


def test_model_without_steps():
    with pytest.raises(TypeError, match="method e_step"):
        run_em(object(), None, 0)


@pytest.mark.parametrize(
    ("name", "value"),
    [("tol", -1), ("max_iter", 0), ("rounding", None), ("verbose", "yes"), ("callback", 1)],
)
def test_bad_argument(name, value):
    with pytest.raises(ValueError, match=name):
        run_em(Scripted(), [0], 0, **{name: value})
