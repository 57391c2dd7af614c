"""The interface that every build of the core has. See cpp/bindings."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ._types import Doubles, Floats, Integers, Numbers

type _Statistics = tuple[Doubles, Doubles, Doubles, float]
type _Observer = Callable[[int, float, Callable[[], Any]], bool]

def configuration() -> dict[str, Any]: ...
def score(
    covariance_type: str,
    weights: Floats,
    means: Floats,
    precisions_cholesky: Floats,
    log_weights: Doubles | None,
    x: Floats,
    sample_weight: Doubles | None,
    output: str,
    missing: str | None,
    n_parameters: int,
    n_threads: int,
    /,
) -> Any: ...
def expected_log_weights(
    concentration: Floats,
    rest_concentration: Floats,
    mean_precision: Floats,
    degrees_of_freedom: Floats,
    n_features: int,
    /,
) -> Doubles: ...
def statistics(
    covariance_type: str,
    weights: Floats,
    means: Floats,
    precisions_cholesky: Floats,
    covariances: Floats,
    x: Floats,
    sample_weight: Doubles | None,
    n_threads: int,
    /,
) -> _Statistics: ...
def impute(
    covariance_type: str,
    weights: Floats,
    means: Floats,
    precisions_cholesky: Floats,
    x: Floats,
    n_threads: int,
    /,
) -> Floats: ...

type _Elementwise = Callable[[str, Floats, Floats, Floats, Floats, int], Doubles]

cdf: _Elementwise
quantiles: _Elementwise

def merge_statistics(first: _Statistics, second: _Statistics, /) -> _Statistics: ...
def require_probabilities(r: Floats | Integers, name: str, /) -> None: ...
def draw_rows(
    covariance_type: str,
    means: Floats,
    roots: Floats,
    counts: Integers,
    seed: int,
    n_threads: int,
    /,
) -> Doubles: ...
def draw_mixed_rows(
    covariance_type: str,
    weights: Floats,
    means: Floats,
    roots: Floats,
    n_samples: int,
    seed: int,
    n_threads: int,
    /,
) -> tuple[Doubles, Integers]: ...
def conditionals(
    covariance_type: str,
    n_components: int,
    n_features: int,
    precisions_cholesky: Floats,
    order: list[int],
    n_given: int,
    /,
) -> tuple[Doubles, Doubles, Doubles, Doubles]: ...
def regress(
    covariance_type: str,
    weights: Floats,
    means: Floats,
    precisions_cholesky: Floats,
    output_means: Floats,
    slopes: Floats | None,
    variances: Floats | None,
    x: Floats,
    n_threads: int,
    /,
) -> tuple[Floats, Floats]: ...
def m_step(
    covariance_type: str,
    n_components: int,
    x: Floats,
    sample_weight: Doubles | None,
    assignment: Floats | Integers,
    reg_covar: float,
    n_threads: int,
    /,
) -> dict[str, Doubles]: ...

type _Conversion = Callable[[str, int, int, Floats, int], Doubles]

roots_from_covariances: _Conversion
cholesky_from_covariances: _Conversion
cholesky_from_precisions: _Conversion
refactor_as_upper: _Conversion

type _Fit = Callable[
    [Floats, Doubles | None, dict[str, Any], _Observer | None, int], dict[str, Any]
]

fit_gaussian_mixture: _Fit
fit_kmeans: _Fit

def compacted(x: Numbers, n_threads: int, /) -> Floats: ...
def is_finite(values: Floats, /) -> bool: ...
def normalised(weights: Doubles, name: str, /) -> Doubles: ...
def in_precision(values: Floats, dtype: np.dtype[np.floating], name: str, /) -> Floats: ...
def mixture_attributes(
    covariance_type: str, result: dict[str, Any], dtype: np.dtype[np.floating], n_threads: int, /
) -> dict[str, Any]: ...
def nearest_centres(centres: Floats, x: Numbers, n_threads: int, /) -> Integers: ...
def inertia(centres: Floats, x: Numbers, weights: Doubles | None, n_threads: int, /) -> float: ...
def centre_distances(centres: Floats, x: Numbers, n_threads: int, /) -> Floats: ...

type _Datasets = Floats | list[Floats]
type _Weights = Doubles | list[Doubles | None] | None
type _Progress = Callable[[int], object] | None

def fit_mixture_batch(
    datasets: _Datasets,
    weights: _Weights,
    candidates: list[dict[str, Any]],
    seeds: Any,
    outputs: dict[str, Any],
    selection: dict[str, Any] | None,
    progress: _Progress,
    n_threads: int,
    /,
) -> dict[str, Any]: ...
def fit_kmeans_batch(
    datasets: _Datasets,
    weights: _Weights,
    settings: dict[str, Any],
    seeds: Any,
    outputs: dict[str, Any],
    progress: _Progress,
    n_threads: int,
    /,
) -> dict[str, Any]: ...
def score_batch(
    covariance_type: str,
    weights: Floats,
    means: Floats,
    precisions_cholesky: Floats,
    log_weights: Doubles | None,
    datasets: _Datasets,
    sample_weight: _Weights,
    output: str,
    missing: str | None,
    n_parameters: int,
    out: Floats | Integers,
    n_threads: int,
    /,
) -> dict[int, str]: ...
def nearest_centres_batch(
    centres: Floats, datasets: _Datasets, out: Integers, n_threads: int, /
) -> dict[int, str]: ...

type _Summary = tuple[float, Doubles, Doubles, Doubles, Doubles]

def summarise_regression(
    x: Floats, y: Floats, sample_weight: Doubles | None, n_threads: int, /
) -> _Summary: ...
def merge_regression_summaries(first: _Summary, second: _Summary, /) -> _Summary: ...
def fit_bayesian_ridge(
    summary: _Summary, settings: dict[str, Any], observer: _Observer | None, n_threads: int, /
) -> dict[str, Any]: ...
def weight_covariance_factor(
    summary: _Summary, fit_intercept: bool, noise: float, weights: float, n_threads: int, /
) -> Doubles: ...
def dense_covariance(form: str, matrix: Floats, weights: float, n_threads: int, /) -> Doubles: ...
def predict_means(
    coefficients: Floats, intercepts: Floats, x: Numbers, n_threads: int, /
) -> Floats: ...
def predict_deviations(
    form: str,
    matrix: Floats,
    noise: float,
    weights: float,
    centre: Floats,
    x: Floats,
    n_threads: int,
    /,
) -> Doubles: ...
def explained_share(y: Floats, predictions: Floats, weights: Doubles | None, /) -> float: ...
def run_em(
    steps: object, tol: float, max_iter: int, observer: _Observer | None, /
) -> dict[str, Any]: ...
def fit_mixture_stream(
    sample: Floats,
    sample_weight: Doubles | None,
    total_weight: float,
    ask: Callable[[Doubles], Doubles],
    has_missing_values: bool,
    settings: dict[str, Any],
    observer: _Observer | None,
    n_threads: int,
    /,
) -> dict[str, Any]: ...
def answer_mixture(
    question: Doubles, x: Floats, sample_weight: Doubles | None, n_threads: int, /
) -> Doubles: ...
def merge_mixture_answers(earlier: Doubles, later: Doubles, /) -> Doubles: ...
def update_gaussian_mixture(
    x: Floats,
    sample_weight: Doubles | None,
    settings: dict[str, Any],
    weight_seen: float,
    n_threads: int,
    /,
) -> dict[str, Any]: ...
def score_summary(
    log_likelihood: float,
    completed_log_likelihood: float,
    total_weight: float,
    n_parameters: int,
    /,
) -> Doubles: ...
def fit_kmeans_stream(
    sample: Floats,
    sample_weight: Doubles | None,
    total_weight: float,
    ask: Callable[[Doubles], Doubles],
    settings: dict[str, Any],
    observer: _Observer | None,
    n_threads: int,
    /,
) -> dict[str, Any]: ...
def answer_kmeans(
    question: Doubles, x: Floats, sample_weight: Doubles | None, n_threads: int, /
) -> Doubles: ...
def merge_kmeans_answers(earlier: Doubles, later: Doubles, /) -> Doubles: ...
def update_kmeans(
    x: Floats,
    sample_weight: Doubles | None,
    centres: Doubles,
    weights: Doubles,
    order: str | None,
    n_threads: int,
    /,
) -> dict[str, Any]: ...
