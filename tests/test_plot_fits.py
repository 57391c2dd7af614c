"""The pictures of a fit's history and of a selection, and the tutorial that uses them."""

import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib.figure import Figure

from gmmfast import (
    BayesianGaussianMixture,
    GaussianMixture,
    Mixture,
    NotFittedError,
    Selection,
    plot,
    select,
)
from support import lloyd, plain_em, run_python

ROOT = Path(__file__).parents[1]


@pytest.fixture
def ax():
    return Figure().subplots()


def marked(ax, gid):
    return [xy for line in ax.lines if line.get_gid() == gid for xy in line.get_xydata().tolist()]


@pytest.mark.parametrize(
    ("model", "attribute", "objective"),
    [
        (plain_em(3), "lower_bounds_", "mean log-likelihood"),
        (BayesianGaussianMixture(3, random_state=0), "lower_bounds_", "lower bound"),
        (lloyd(3), "inertia_history_", "inertia"),
    ],
)
def test_convergence_draws_the_history(ax, X, model, attribute, objective):
    assert plot.convergence(model.fit(X), ax=ax, label="mine") is ax
    (line,) = ax.lines
    np.testing.assert_array_equal(line.get_xdata(), np.arange(model.n_iter_) + 1)
    np.testing.assert_array_equal(line.get_ydata(), getattr(model, attribute))
    assert (ax.get_ylabel(), line.get_label()) == (objective, "mine")


@pytest.mark.parametrize("attribute", ["history", "evidence_history_", "scores_"])
def test_convergence_draws_other_histories(ax, attribute):
    plot.convergence(SimpleNamespace(**{attribute: [-3, -2]}), ax=ax)
    assert ax.lines[0].get_xydata().tolist() == [[1, -3], [2, -2]]


def test_what_has_no_history_or_table_is_refused():
    mixture = Mixture([1], [0], [1])
    with pytest.raises(NotFittedError):
        plot.convergence(GaussianMixture())
    with pytest.raises(TypeError, match="fitted estimator"):
        plot.convergence(mixture)
    with pytest.raises(ValueError, match="no iterations"):
        plot.convergence(GaussianMixture.from_mixture(mixture))
    with pytest.raises(TypeError, match="select returns"):
        plot.selection(mixture)


def test_selection_draws_a_line_for_each_type_and_rings_the_winner(ax, X):
    selection = select(X, [3, 1, 2], ["diag", "full"], criterion="aic", random_state=0)
    assert plot.selection(selection, ax=ax) is ax
    table, lines = selection.table_, {line.get_label(): line for line in ax.lines}
    for kind in ("diag", "full"):
        expected = table["aic"][table["covariance_type"] == kind][[1, 2, 0]]
        np.testing.assert_array_equal(lines[kind].get_data(), [[1, 2, 3], expected])
    assert marked(ax, "best") == [[selection.best_.n_components, table["aic"].min()]]
    assert ax.get_ylabel().startswith("AIC")


def test_selection_sets_doubtful_candidates_apart(ax):
    table = {
        "n_components": np.arange(1, 6),
        "covariance_type": np.full(5, "full"),
        "bic": np.array([130, 100, 95, -1e6, np.nan]),
        "converged": np.array([False, True, True, True, False]),
        "degenerate": np.array([False, False, True, True, False]),
    }
    plot.selection(Selection(GaussianMixture(2), 1, "bic", table), ax=ax)
    np.testing.assert_array_equal(ax.lines[0].get_ydata(), [130, 100, np.nan, np.nan, np.nan])
    assert marked(ax, "not converged") == [[1, 130]]
    assert marked(ax, "best") == [[2, 100]]
    assert marked(ax, "degenerate") == [[3, 95]]
    assert marked(ax, "degenerate, off the scale") == [[4, 90]]
    assert marked(ax, "failed")[0][0] == 5 < ax.get_xlim()[1]
    assert ax.get_ylim()[0] > 80
    assert {"failed", "degenerate"} < {text.get_text() for text in ax.get_legend().get_texts()}


def test_the_tutorial_makes_the_pictures_on_its_page(tmp_path):
    printed = run_python(ROOT / "examples" / "tutorial.py", "pictures", cwd=tmp_path)
    assert "ln p = -14.41" in printed
    page = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
    made = {path.name for path in (tmp_path / "pictures").iterdir()}
    assert made == set(re.findall(r"\(images/(.+?)\)", page))
