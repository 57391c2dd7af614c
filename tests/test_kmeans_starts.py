"""How k-means starts: seeding, given centres, a callable and restarts."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from support import assert_same_bits, column, lloyd, overlapping, some_rows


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
