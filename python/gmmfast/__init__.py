"""Fast, trustworthy Gaussian mixtures, k-means and their EM relatives."""

from ._config import __version__, show_config
from ._distribution import Mixture
from ._gaussian_mixture import GaussianMixture
from ._kmeans import KMeans
from ._statistics import Statistics
from .exceptions import ConvergenceWarning, NotFittedError

__all__ = [
    "ConvergenceWarning",
    "GaussianMixture",
    "KMeans",
    "Mixture",
    "NotFittedError",
    "Statistics",
    "__version__",
    "show_config",
]
