"""What plot.mixture draws is the model."""

import io

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from matplotlib.path import Path
from scipy.stats import norm

from gmmfast import BayesianGaussianMixture, GaussianMixture, Mixture, NotFittedError, plot
from support import lloyd, overlapping, run_code, start_for

LINE = Mixture([0.3, 0.7], [-2, 1], [0.5, 2])
PLANE = Mixture([0.4, 0.6], [[0, 0], [3, 1]], [[[1, 0.5], [0.5, 1]], [[2, -1], [-1, 1]]])


@pytest.fixture
def ax():
    return Figure().subplots()


def drawn(ax, gid):
    return [artist for artist in ax.get_children() if artist.get_gid() == gid]


def curves(ax):
    return {line.get_label(): line for line in ax.lines}


def assert_ellipses_match(ax, means, covariances, radii=(1, 2)):
    for radius, rings in zip(radii, drawn(ax, "ellipses"), strict=True):
        for ring, mean, covariance in zip(rings.get_segments(), means, covariances, strict=True):
            white = np.linalg.solve(np.linalg.cholesky(covariance), (ring - mean).T)
            np.testing.assert_allclose(np.hypot(*white), radius)
            np.testing.assert_allclose(np.ptp(white, axis=1), 2 * radius, rtol=1e-3)
            assert ax.viewLim.count_contains(ring) == len(ring)


def test_the_density_is_the_sum_of_its_dashed_components(ax):
    assert plot.mixture(LINE, ax=ax) is ax
    x, total = curves(ax)["mixture"].get_data()
    np.testing.assert_allclose(total, np.exp(LINE.logpdf(x)))
    second = curves(ax)["component 1"]
    np.testing.assert_allclose(second.get_ydata(), 0.7 * norm.pdf(x, 1, 2**0.5))
    assert second.get_linestyle() == "--"
    assert ax.get_ylim()[0] == 0 < total.max() < ax.get_ylim()[1]


def test_a_spike_is_drawn_but_does_not_flatten_the_histogram(ax):
    plot.mixture(Mixture([0.9, 0.1], [0, 0.123], [1, 1e-12]), LINE.sample(200, 0)[0], ax=ax)
    assert curves(ax)["mixture"].get_ydata().max() > 0.1 * norm.pdf(0, 0, 1e-6)
    assert ax.get_ylim()[1] < 2


def test_the_histogram_is_a_density_and_even_on_rounded_data(ax):
    plot.mixture(LINE, np.tile(np.arange(60) / 10, 5), ax=ax)
    assert sum(bar.get_width() * bar.get_height() for bar in ax.patches) == pytest.approx(1)
    assert len({bar.get_height() for bar in ax.patches}) == 1


def test_ellipses_match_the_covariances_of_the_chosen_columns(ax, X, covariance_type):
    model = start_for(X, 3, covariance_type)
    full = {
        "full": lambda c: c,
        "tied": lambda c: np.stack([c] * 3),
        "diag": lambda c: c[:, None] * np.eye(4),
        "spherical": lambda c: c[:, None, None] * np.eye(4),
    }[covariance_type](model.covariances)
    plot.mixture(model, X, columns=[-1, 1], ax=ax)
    assert_ellipses_match(ax, model.means[:, [3, 1]], full[:, [3, 1]][..., [3, 1]])
    np.testing.assert_array_equal(drawn(ax, "points")[0].get_offsets(), X[:, [3, 1]])
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("column 3", "column 1")


def test_ellipses_survive_very_different_units(ax):
    units = np.array([1e-9, 1e9])
    model = Mixture(PLANE.weights, PLANE.means * units, PLANE.covariances * np.outer(units, units))
    plot.mixture(model, n_std=3, ax=ax)
    assert_ellipses_match(ax, model.means, model.covariances, [3])


def test_points_blend_the_components_colours(ax, dtype):
    X = PLANE.sample(50, 0)[0].astype(dtype)
    palette = [line.get_color() for line in plot.mixture(LINE, ax=Figure().subplots()).lines[:2]]
    plot.mixture(PLANE, X, ax=ax)
    colours = drawn(ax, "points")[0].get_facecolors()[:, :3]
    np.testing.assert_allclose(colours, PLANE.responsibilities(X) @ palette, atol=1e-6)


def test_many_rows_become_an_image_that_keeps_a_lone_outlier(ax):
    X = np.vstack([PLANE.sample(20_000, 0)[0], [[30, -20]]])
    plot.mixture(PLANE, X, ax=ax)
    (image,) = ax.images
    assert drawn(ax, "points") == [image]
    assert image.origin == "lower"
    assert image.get_extent()[1:3] == [30, -20]
    opacity = image.get_array()[..., 3]
    assert opacity[0, -1] > 0.2
    assert opacity[0, 0] == opacity[-1, -1] == 0
    assert ax.get_aspect() == "auto"
    assert ax.get_xlim()[1] > 30


@pytest.mark.parametrize("n_samples", [1, 100, 20_000])
@pytest.mark.parametrize("columns", [0, [0, 1]])
def test_identical_rows(ax, n_samples, columns):
    plot.mixture(PLANE, np.ones((n_samples, 2)), columns=columns, ax=ax)
    assert np.isfinite(ax.viewLim.extents).all()


def test_more_columns_give_every_pair_once(X):
    model, columns = start_for(X, 2), [2, 0, 3]
    panels = plot.mixture(model, X, columns=columns, ax=Figure().subplots(3, 3))
    for i, j in np.ndindex(3, 3):
        assert panels[i, j].get_visible() == (j <= i)
        if j < i:
            pair = [columns[j], columns[i]]
            covariances = model.covariances[:, pair][..., pair]
            assert_ellipses_match(panels[i, j], model.means[:, pair], covariances)
            assert panels[i, j].get_xlim() == panels[j, j].get_xlim()
    assert [a.get_xlabel() for a in panels[-1]] == ["column 2", "column 0", "column 3"]


def test_a_new_figure_shows_at_most_five_columns():
    pyplot.switch_backend("Agg")
    assert plot.mixture(Mixture([1], np.zeros(7), [1], "spherical")).shape == (5, 5)
    assert plot.mixture(LINE) is pyplot.gca()
    pyplot.close("all")


@pytest.mark.parametrize("n_clusters", [1, 2, 40])
def test_each_row_lies_in_its_own_cell_only(ax, n_clusters):
    X = overlapping(300, 2, 3) + 1e6
    model = lloyd(n_clusters).fit(X)
    plot.mixture(model, X, columns=[1, 0], ax=ax)
    (cells,) = drawn(ax, "cells")
    inside = [Path(cell.vertices).contains_points(X[:, ::-1]) for cell in cells.get_paths()]
    np.testing.assert_array_equal(np.transpose(inside), np.eye(n_clusters)[model.labels_])
    assert len(np.unique(drawn(ax, "points")[0].get_facecolors(), axis=0)) == n_clusters
    assert ax.viewLim.width < 1.2 * np.ptp(X[:, 1])


def test_cells_on_a_line_meet_halfway(ax):
    plot.mixture(lloyd(3).fit([[0], [2], [10]]), ax=ax)
    assert [line.get_xdata()[0] for line in drawn(ax, "cells")] == [1, 6]


def test_a_projection_of_kmeans_has_centres_but_no_cells(ax, X):
    model = lloyd(3).fit(X)
    plot.mixture(model, X, columns=[0, 1], ax=ax)
    assert not drawn(ax, "cells")
    centres = drawn(ax, "means")[0].get_offsets()
    np.testing.assert_array_equal(centres, model.cluster_centers_[:, :2])


def test_switched_off_components_are_left_out(ax):
    X = np.random.default_rng(0).normal(size=(60, 2)) + np.repeat([[0], [30]], 30, axis=0)
    model = BayesianGaussianMixture(6, random_state=0).fit(X)
    used = np.unique(model.predict(X))
    assert len(used) < 6
    plot.mixture(model, X, ax=ax)
    assert_ellipses_match(ax, model.means_[used], model.covariances_[used])
    everything = plot.mixture(model, min_weight=0, ax=Figure().subplots())
    assert len(drawn(everything, "means")[0].get_offsets()) == 6


def test_light_components_can_be_left_out(ax):
    plot.mixture(LINE, min_weight=0.5, ax=ax)
    assert list(curves(ax)) == ["component 1", "mixture"]


def test_column_names_label_the_axes_as_plain_text(ax, make):
    frame = pd.DataFrame(PLANE.sample(50, 0)[0], columns=["$x^$ y", "wait"])
    model = make(2).fit(frame)
    plot.mixture(model, frame, columns=["wait", "$x^$ y"], ax=ax)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("wait", r"\$x^\$ y")
    ax.figure.savefig(io.BytesIO(), dpi=20)  # As mathtext, the name would be a syntax error.
    assert plot.mixture(model, frame.to_numpy(), ax=ax).get_ylabel() == "wait"
    assert list(model.feature_names_in_) == list(frame)
    with pytest.raises(ValueError, match="same order"):
        plot.mixture(model, frame.iloc[:, ::-1], ax=ax)


def test_a_series_lends_its_name(ax):
    assert plot.mixture(LINE, pd.Series([1, 2], name="wait"), ax=ax).get_xlabel() == "wait"


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"model": np.eye(2)}, TypeError, "must be a gmmfast Mixture"),
        ({"model": GaussianMixture()}, NotFittedError, "not fitted"),
        ({"model": lloyd(2)}, NotFittedError, "not fitted"),
        ({"X": np.ones((5, 3))}, ValueError, "X has 3 features, but the model has 2"),
        ({"X": [[0, 0], [np.nan, 0]]}, ValueError, "row 1, column 0"),
        ({"X": np.ones((0, 2))}, ValueError, "no rows"),
        ({"columns": 2}, ValueError, "no column 2"),
        ({"columns": "a"}, ValueError, "have no names"),
        ({"columns": [0, -2]}, ValueError, "none twice"),
        ({"columns": []}, ValueError, "at least one"),
        ({"columns": [True, False]}, TypeError, "positions or names"),
        ({"n_std": [1, 0]}, ValueError, "n_std"),
        ({"min_weight": 0.9}, ValueError, "hides every component"),
        ({"ax": "left"}, TypeError, "one Matplotlib Axes"),
        ({"model": Mixture([1], [0, 0, 0], [1], "spherical")}, ValueError, "3 by 3 array"),
    ],
)
def test_bad_input_is_refused_before_anything_is_drawn(ax, arguments, error, message):
    with pytest.raises(error, match=message):
        plot.mixture(**{"model": PLANE, "ax": ax, **arguments})
    assert not ax.has_data()


def test_a_missing_matplotlib_is_explained():
    code = """
        import sys
        sys.modules["matplotlib"] = None
        import gmmfast
        try:
            gmmfast.plot
        except ImportError as error:
            print(error)
    """
    assert "pip install matplotlib" in run_code(code)


def test_incomplete_rows_are_left_out_if_the_model_marginalizes(ax):
    X = PLANE.sample(50, 0)[0]
    X[::5, 0] = np.nan
    model = GaussianMixture(2, missing="marginalize", random_state=0).fit(X)
    plot.mixture(model, X[::5], ax=ax)
    assert not drawn(ax, "points")
    plot.mixture(model, X, ax=ax)
    np.testing.assert_array_equal(drawn(ax, "points")[0].get_offsets(), X[~np.isnan(X[:, 0])])
    X[5, 1] = np.inf
    with pytest.raises(ValueError, match="infinity at row 5, column 1"):
        plot.mixture(model, X, ax=ax)
