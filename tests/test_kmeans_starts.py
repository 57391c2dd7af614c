"""How k-means starts: seeding, given centres, a callable and restarts."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from support import assert_same_bits, column, fit_unfinished, lloyd, overlapping, some_rows


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize("n_features", [1, 2, 7, 40])
def test_seeding_finds_every_separate_group(n_features, dtype):
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(12), [2000, *[10] * 11])
    X = (1000 * groups[:, None] + rng.standard_normal((len(groups), n_features))).astype(dtype)
    for seed in range(5):
        model = lloyd(12, max_iter=1, random_state=seed, order="mean").fit(X)
        assert_array_equal(model.labels_, groups)


@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_first_centre_is_drawn_by_weight(init):
    # The first inertia is 3 from the light row, and 1 from the heavy one.
    X = column([0, 1])
    fits = [lloyd(1, init=init, n_init=1, random_state=s).fit(X, None, [1, 3]) for s in range(800)]
    from_heavy = np.mean([fit.inertia_history_[0] == 1 for fit in fits])
    assert from_heavy == pytest.approx(0.75, abs=0.06)


@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_as_many_clusters_as_rows(init, X):
    model = lloyd(50, init=init, n_init=1).fit(X[:50])
    assert model.inertia_history_[0] == 0
    assert sorted(model.labels_) == list(range(50))


@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_more_restarts_are_never_worse(init):
    X = overlapping(400, 2, 8)
    inertias = [lloyd(12, init=init, n_init=n).fit(X).inertia_ for n in (16, 4, 2, 1)]
    assert inertias == sorted(inertias)
    assert inertias[0] < inertias[-1]


@pytest.mark.parametrize(("init", "n_init"), [("k-means++", 1), ("random", 10)])
def test_automatic_number_of_starts(init, n_init, X):
    iterations = []
    lloyd(5, init=init).fit(X, callback=lambda iteration, *_: iterations.append(iteration))
    assert iterations.count(1) == n_init


def test_given_centres_run_once(X):
    with pytest.warns(RuntimeWarning, match="n_init=3"):
        model = lloyd(5, init=some_rows(X, 5), n_init=3).fit(X)
    assert_same_bits(model, lloyd(5, init=some_rows(X, 5)).fit(X))


def test_best_start_of_a_callable_is_kept(X):
    starts = []

    def init(rows, n_clusters, random_state):
        starts.append(rows[random_state.choice(len(rows), n_clusters, replace=False)])
        return starts[-1]

    model = lloyd(8, init=init, n_init=4).fit(X)
    assert len(starts) == 4
    fits = [lloyd(8, init=start).fit(X) for start in starts]
    assert_same_bits(model, min(fits, key=lambda fit: fit.inertia_))


def test_elkan_gives_the_result_of_lloyd(X):
    assert_same_bits(lloyd(5, algorithm="elkan", copy_x=False).fit(X), lloyd(5).fit(X))


@pytest.mark.parametrize("far", [1e3, 1e12])
def test_seeding_tells_apart_groups_that_float32_could_not(far):
    groups = np.repeat(np.arange(20), 30)
    X = 1e-3 * np.random.default_rng(0).standard_normal((len(groups), 20))
    X[:, 0] += groups + far * (groups >= 10)
    for seed in range(5):
        model = lloyd(20, max_iter=1, random_state=seed, order="mean").fit(X)
        assert_array_equal(model.labels_, groups)


def first_inertia(X, n_clusters, weights=None):
    """That of the seeds themselves."""
    return fit_unfinished(lloyd(n_clusters, max_iter=1), X, weights).inertia_history_[0]


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize("n_features", [16, 17, 40, 130, 300])
@pytest.mark.parametrize("n_groups", [16, 410])
@pytest.mark.parametrize("spread", [0.02, 1e-4], ids=["coarse", "too tight for 16 bits"])
def test_seeding_of_long_rows_finds_every_group(n_features, n_groups, spread, dtype):
    rng = np.random.default_rng(0)
    groups = rng.permutation(np.repeat(np.arange(n_groups), 3))
    X = rng.standard_normal((n_groups, n_features))[groups]
    X = (X + spread * rng.standard_normal(X.shape)).astype(dtype)
    labels = fit_unfinished(lloyd(n_groups, max_iter=1), X).labels_
    assert len(set(zip(groups, labels, strict=True))) == len(set(labels)) == n_groups


def test_seeds_of_long_rows_are_the_same_in_every_build_and_form(instruction_set, monkeypatch):
    X = overlapping(700, 50, 5, np.float32)
    forms = [X, np.asfortranarray(X), X.astype(np.float64)]
    inertias = [first_inertia(rows, 20) for rows in forms]
    monkeypatch.undo()
    assert inertias == pytest.approx([first_inertia(X, 20)] * len(forms), rel=1e-6)


@pytest.mark.usefixtures("instruction_set")
def test_far_rows_without_weight_do_not_change_the_seeds():
    X = overlapping(700, 50, 5)
    weights = np.repeat([1.0, 0.0], [700, 30])
    padded = np.vstack([X, 1e9 * X[:30]])
    assert first_inertia(padded, 20, weights) == pytest.approx(first_inertia(X, 20), rel=1e-12)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_seeding_of_long_rows_names_a_bad_value(bad, dtype):
    X = overlapping(700, 50, 5, dtype)
    X[333, 7] = bad
    with pytest.raises(ValueError, match=r"NaN|inf"):
        lloyd(20).fit(X)


def test_seeding_of_long_rows_seldom_misses_a_group():
    """Seven trials for each centre, without a second round, miss about twice as many."""
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(100), 30)
    X = rng.uniform(-10, 10, (100, 16))[groups] + rng.standard_normal((len(groups), 16))
    n_missed = 0
    for seed in range(100):
        labels = fit_unfinished(lloyd(100, max_iter=1, random_state=seed), X).labels_
        n_missed += 100 - len(set(labels[::30]))
    assert n_missed < 55
