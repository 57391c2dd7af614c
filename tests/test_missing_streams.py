"""Missing values in chunks, memory maps and online steps."""

import numpy as np
import pytest

from gmmfast import Chunks, GaussianMixture
from stream_support import N_ROWS, SAME_FIT, assert_same_fit, chunks_of, sorted_groups
from support import (
    AFTER_ONE_STEP,
    assert_close,
    assert_mixtures_close,
    assert_same_bits,
    em_steps,
    marginalizing,
    overlapping,
    plain_em_from,
    start_for,
    uneven_weights,
    with_gaps,
)

WHOLE = overlapping(N_ROWS, 4, 3)


def awkward_gaps():
    """In stream_support's chunks: none, nothing observed, a column lacking, and at random."""
    X = with_gaps(WHOLE)
    X[:130], X[130], X[131:138, 2] = WHOLE[:130], np.nan, np.nan
    return X


def steps(X, start, n_steps, weights=None):
    return em_steps(X, start, n_steps, weights, missing="marginalize")


@pytest.mark.parametrize("weighted", [False, True])
def test_chunks_equal_the_fit_in_memory(covariance_type, weighted):
    X, start = awkward_gaps(), start_for(WHOLE, 3, covariance_type)
    weights = uneven_weights(N_ROWS) if weighted else None
    chunks = chunks_of(X, weights) if weighted else chunks_of(X)
    streamed, memory = steps(chunks, start, 10), steps(X, start, 10, weights)
    assert_same_fit(streamed, memory)
    for name in ("score", "bic", "aic", "icl"):
        expected = getattr(memory, name)(X, sample_weight=weights)
        assert_close(getattr(memory, name)(chunks), expected, SAME_FIT, name)
    assert_close(memory.predict_proba(chunks), memory.predict_proba(X), SAME_FIT)
    np.testing.assert_array_equal(memory.impute(chunks), memory.impute(X), strict=True)
    # Both know the same weight of earlier rows.
    assert_same_fit(streamed.partial_fit(X[:300]), memory.partial_fit(X[:300]))


def test_chunks_with_frequent_patterns(covariance_type, dtype):
    whole = overlapping(9000, 3, 3, dtype)
    X, start = with_gaps(whole, 0.3), start_for(whole, 3, covariance_type)
    streamed = steps(chunks_of(X, sizes=(5000, 3900, 100)), start, 1)
    assert streamed.means_.dtype == dtype
    assert_same_fit(streamed, steps(X, start, 1), AFTER_ONE_STEP[dtype])


def test_complete_chunks_give_the_same_bits(covariance_type):
    plain = GaussianMixture(3, covariance_type=covariance_type, random_state=0)
    model = marginalizing(covariance_type=covariance_type)
    assert_same_bits(model.fit(chunks_of(WHOLE)), plain.fit(chunks_of(WHOLE)))
    assert_same_bits(model.partial_fit(WHOLE), plain.partial_fit(WHOLE))


def test_the_default_start_finds_sorted_groups(covariance_type):
    rows, centres = sorted_groups(150)
    model = marginalizing(4, covariance_type=covariance_type, order="mean")
    assert np.abs(model.fit(chunks_of(with_gaps(rows, 0.1))).means_ - centres).max() < 0.4


def test_a_column_that_the_sample_misses():
    X = overlapping(N_ROWS, 3, 1).repeat(100, axis=0)
    seen = np.arange(0, len(X), 3000)
    X[np.setdiff1d(np.arange(len(X)), seen), 2] = np.nan
    weights = np.ones(len(X))
    weights[seen] = 1e-9
    start = start_for(overlapping(N_ROWS, 3, 1), 1, "diag")
    streamed = steps(chunks_of(X, weights, sizes=(20_000,) * 3), start, 2)
    assert_same_fit(streamed, steps(X, start, 2, weights))
    model = marginalizing(1).fit(chunks_of(X, weights, sizes=(20_000,) * 3))
    assert not model.degenerate_.any()
    assert model.covariances_[0, 2, 2] > 0.1 * X[seen, 2].var()


@pytest.mark.parametrize("covariance_type", ["full", "tied", "diag"])
@pytest.mark.parametrize("is_start_given", [False, True])
def test_a_constant_column_with_gaps_gets_its_floor(covariance_type, is_start_given):
    groups, centres = sorted_groups(N_ROWS // 2, 2)
    X = with_gaps(np.column_stack([groups, np.full(N_ROWS, 3.0)]), 0.1)
    given = {"init_params": start_for(np.nan_to_num(X, nan=3), 2, covariance_type)}
    for rows in (X, chunks_of(X)):
        model = marginalizing(
            2, covariance_type=covariance_type, order="mean", **(given if is_start_given else {})
        ).fit(rows)
        assert not model.degenerate_.any()
        np.testing.assert_allclose(model.means_[:, :2], centres, atol=0.2)
        assert 1e-6 < model.mixture_.marginal(2).overall_covariance().item() < 1e-4


def test_a_large_memory_map_is_streamed(tmp_path, monkeypatch):
    monkeypatch.setattr("gmmfast._streams.sources._SLICE_VALUES", 400)
    X, start = awkward_gaps(), start_for(WHOLE, 3)
    np.save(tmp_path / "rows.npy", X)
    mapped = steps(np.load(tmp_path / "rows.npy", mmap_mode="r"), start, 3)
    assert_same_bits(mapped, steps(chunks_of(X, sizes=(100,) * 6), start, 3))
    assert_same_fit(mapped, steps(X, start, 3))


def test_bad_chunks():
    X = awkward_gaps()
    model = marginalizing().fit(X)
    X[140, 1] = np.inf
    for call in (marginalizing().fit, model.score):
        with pytest.raises(ValueError, match=r"chunk 5.*infinity at row 2, column 1"):
            call(chunks_of(X))
        with pytest.raises(ValueError, match="no observed value"):
            call(chunks_of(X * np.nan))
        with pytest.raises(ValueError, match=r"chunk 0.*not negative"):
            call(Chunks(lambda: [(X[130:131], [-1.0]), WHOLE]))
    X[:, 1] = np.nan
    with pytest.raises(ValueError, match="Column 1 of X has no observed value"):
        marginalizing().fit(chunks_of(X))


@pytest.mark.parametrize("reg_covar", [0, "auto"])
def test_a_first_online_step_is_an_em_step(covariance_type, reg_covar):
    X, weights = awkward_gaps(), uneven_weights(N_ROWS)
    start = start_for(WHOLE, 3, covariance_type)
    online = plain_em_from(start, reg_covar=reg_covar, missing="marginalize")
    online.partial_fit(X, sample_weight=weights)
    memory = steps(X, start, 1, weights)
    assert_mixtures_close(online.mixture_, memory.mixture_, SAME_FIT)
    assert_close(online.lower_bound_, memory.lower_bound_, SAME_FIT)


def test_online_steps_approach_the_fit_in_memory(covariance_type, dtype):
    rows, _ = sorted_groups(1500, 3)
    X = with_gaps(np.random.default_rng(0).permutation(rows).astype(dtype))
    online = marginalizing(covariance_type=covariance_type, order="mean")
    for batch in np.split(X, 15):
        online.partial_fit(batch)
    memory = marginalizing(covariance_type=covariance_type, order="mean").fit(X)
    assert online.means_.dtype == dtype
    assert online.score(X) > memory.score(X) - 0.02
    assert np.abs(online.means_ - memory.means_).max() < 0.2


@pytest.mark.parametrize("n_rows", [1, 400])
def test_a_later_batch_may_lack_a_column(covariance_type, n_rows):
    model = marginalizing(1, covariance_type=covariance_type).fit(WHOLE)
    before = model.mixture_
    batch = WHOLE[:n_rows].copy()
    batch[:, 0] = np.nan
    batch[5:8, 0] = WHOLE[5 : min(8, n_rows), 0]
    model.partial_fit(batch)
    assert not model.degenerate_.any()
    assert_close(model.covariances_, before.covariances, 0.2)
    assert not np.array_equal(model.means_, before.means)


def test_a_constant_column_stays_floored_online(covariance_type):
    X = with_gaps(np.column_stack([WHOLE, np.full(N_ROWS, 7.0)]))
    model = marginalizing(2, covariance_type=covariance_type).fit(X)
    before = model.score(X)
    for batch in np.split(X, 6) * 3:
        model.partial_fit(batch)
    assert not model.degenerate_.any()
    assert abs(model.score(X) - before) < 0.1


def test_bad_batches_change_nothing():
    model = marginalizing().partial_fit(with_gaps(WHOLE))
    means = model.means_.copy()
    with pytest.raises(ValueError, match="no observed value"):
        model.partial_fit(WHOLE * np.nan)
    with pytest.raises(ValueError, match="infinity at row 1, column 3"):
        model.partial_fit([[np.nan] * 4, [np.nan, 0, 0, np.inf]])
    np.testing.assert_array_equal(model.means_, means)
