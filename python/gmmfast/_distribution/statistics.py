"""Sufficient statistics that can be collected in parts and merged."""

from .. import _native
from .._types import Doubles


class Statistics:
    """Responsibility-weighted moments of some rows, from :meth:`Mixture.statistics`.

    ``a + b`` gives the statistics of both sets of rows together, and ``sum`` works too.

    Attributes
    ----------
    counts : (n_components,)
        The total responsibility of each component, times the row weights.
    means : (n_components, n_features)
        The weighted mean of each component's rows.
    scatter : (n_components, n_features, n_features) or (n_components, n_features)
        Weighted sums of products of deviations from `means`; only the squares for diagonal and
        spherical mixtures. Divided by `counts`, they are the covariances.
    log_likelihood : float
        The weighted total over the rows.
    """

    def __init__(
        self, counts: Doubles, means: Doubles, scatter: Doubles, log_likelihood: float
    ) -> None:
        self.counts = counts
        self.means = means
        self.scatter = scatter
        self.log_likelihood = log_likelihood

    def __add__(self, other: Statistics) -> Statistics:
        if not isinstance(other, Statistics):
            return NotImplemented
        return Statistics(*_native.core.merge_statistics(self._parts(), other._parts()))

    def __radd__(self, other: int) -> Statistics:
        return self if other == 0 else NotImplemented

    def __repr__(self) -> str:
        return f"Statistics(counts={self.counts}, log_likelihood={self.log_likelihood})"

    def _parts(self) -> tuple[Doubles, Doubles, Doubles, float]:
        return self.counts, self.means, self.scatter, self.log_likelihood
