"""The interface that every build of the core has. See cpp/bindings."""

from collections.abc import Callable
from typing import Any, Literal, TypeAlias, overload

from ._types import Doubles, Floats, Integers

_Statistics: TypeAlias = tuple[Doubles, Doubles, Doubles, float]
_Observer: TypeAlias = Callable[[int, float, Callable[[], Any]], bool]

def configuration() -> dict[str, Any]: ...
@overload
def score(
    covariance_type: str,
    weights: Floats,
    means: Floats,
    precisions_cholesky: Floats,
    x: Floats,
    sample_weight: Doubles | None,
    output: Literal["totals"],
    n_threads: int,
    /,
) -> tuple[float, float, float]: ...
@overload
def score(
    covariance_type: str,
    weights: Floats,
    means: Floats,
    precisions_cholesky: Floats,
    x: Floats,
    sample_weight: Doubles | None,
    output: str,
    n_threads: int,
    /,
) -> Any: ...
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
def merge_statistics(first: _Statistics, second: _Statistics, /) -> _Statistics: ...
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

_Conversion: TypeAlias = Callable[[str, int, int, Floats, int], Doubles]

cholesky_from_covariances: _Conversion
cholesky_from_precisions: _Conversion
precisions_from_cholesky: _Conversion
refactor_as_upper: _Conversion

_Fit: TypeAlias = Callable[
    [Floats, Doubles | None, dict[str, Any], _Observer | None, int], dict[str, Any]
]

fit_gaussian_mixture: _Fit
fit_kmeans: _Fit

def nearest_centres(centres: Floats, x: Floats, n_threads: int, /) -> Integers: ...
def inertia(centres: Floats, x: Floats, weights: Doubles | None, n_threads: int, /) -> float: ...
def centre_distances(centres: Floats, x: Floats, n_threads: int, /) -> Floats: ...

_Summary: TypeAlias = tuple[float, Doubles, Doubles, Doubles, Doubles]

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
    coefficients: Floats, intercepts: Floats, x: Floats, n_threads: int, /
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
