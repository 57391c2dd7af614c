"""Fast, trustworthy Gaussian mixtures, k-means and their EM relatives."""

from ._bayesian_ridge import BayesianRidge
from ._config import __version__, show_config
from ._distribution import Mixture
from ._gaussian_mixture import GaussianMixture
from ._general_em import EMResult, run_em
from ._kmeans import KMeans
from ._quantize import QuantizedImage, quantize
from ._statistics import Statistics
from .exceptions import ConvergenceWarning, NotFittedError

__all__ = [
    "BayesianRidge",
    "ConvergenceWarning",
    "EMResult",
    "GaussianMixture",
    "KMeans",
    "Mixture",
    "NotFittedError",
    "QuantizedImage",
    "Statistics",
    "__version__",
    "quantize",
    "run_em",
    "show_config",
]
