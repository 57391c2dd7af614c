"""Fast, trustworthy Gaussian mixtures, k-means and their EM relatives."""

import importlib
from types import ModuleType

from . import _pickles
from ._batches.batch import Batch
from ._batches.fitting import fit_batch
from ._batches.selection import Selection, Selections, select, select_batch
from ._config import __version__, show_config
from ._distribution.mixture import Mixture
from ._distribution.statistics import Statistics
from ._general_em import EMResult, run_em
from ._images.quantize import QuantizedImage, quantize
from ._kmeans import KMeans
from ._mixtures.bayesian import BayesianGaussianMixture
from ._mixtures.gaussian import GaussianMixture
from ._regression.bayesian_ridge import BayesianRidge
from ._streams.chunks import Chunks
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

_pickles.pin_names([globals()[name] for name in __all__])


def __getattr__(name: str) -> ModuleType:
    # Loaded on first use, so that importing gmmfast needs neither Matplotlib nor the time.
    if name in ("cluster", "linear_model", "mixture", "plot", "reference"):
        return importlib.import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
