"""Fast, trustworthy Gaussian mixtures, k-means and their EM relatives."""

import importlib
from types import ModuleType

from ._batch import Batch
from ._batch_fitting import fit_batch
from ._bayesian_mixture import BayesianGaussianMixture
from ._bayesian_ridge import BayesianRidge
from ._chunks import Chunks
from ._config import __version__, show_config
from ._distribution import Mixture
from ._gaussian_mixture import GaussianMixture
from ._general_em import EMResult, run_em
from ._kmeans import KMeans
from ._quantize import QuantizedImage, quantize
from ._selection import Selection, Selections, select, select_batch
from ._statistics import Statistics
from .exceptions import ConvergenceWarning, NotFittedError

__all__ = [
    "Batch",
    "BayesianGaussianMixture",
    "BayesianRidge",
    "Chunks",
    "ConvergenceWarning",
    "EMResult",
    "GaussianMixture",
    "KMeans",
    "Mixture",
    "NotFittedError",
    "QuantizedImage",
    "Selection",
    "Selections",
    "Statistics",
    "__version__",
    "fit_batch",
    "quantize",
    "run_em",
    "select",
    "select_batch",
    "show_config",
]


def __getattr__(name: str) -> ModuleType:
    # Loaded on first use, so that importing gmmfast needs neither Matplotlib nor the time.
    if name in ("cluster", "linear_model", "mixture", "plot", "reference"):
        return importlib.import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
