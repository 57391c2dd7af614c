"""A Gaussian mixture as a probability distribution."""

import math
from collections.abc import Sequence
from typing import Any, Literal, overload

import numpy as np

from .. import _native
from .._common import options
from .._common.arrays import as_finite, as_reals, as_rows, as_weights
from .._common.columns import Columns, column_names, positions, require_same_names
from .._common.parameters import Layout, factorised, shaped
from .._types import Data, Doubles, Floats, Integers, Names, RandomSource
from . import conditioning, sampling, storage
from .statistics import Statistics

MISSING = ("raise", "marginalize")


class Mixture:
    """A validated, immutable Gaussian mixture.

    With one feature, parameters and data may be flat. Otherwise a 1-D input is one row.

    Parameters
    ----------
    weights : (n_components,)
        Not negative, and adding up to 1 apart from rounding.
    means : (n_components, n_features)
    covariances : array
        Shaped (n_components, n_features, n_features) if `covariance_type` is "full",
        (n_features, n_features) if "tied", (n_components, n_features) if "diag" and
        (n_components,) if "spherical".
    covariance_type : {"full", "tied", "diag", "spherical"}
    feature_names : sequence of str, optional
        If given, the columns of any frame passed to a method must match them.
    """

    __slots__ = ("_cholesky", "_covariances", "_layout", "_means", "_names", "_weights")

    def __init__(
        self,
        weights: Data,
        means: Data,
        covariances: Data,
        covariance_type: str = "full",
        feature_names: Sequence[str] | Names | None = None,
    ) -> None:
        covariance_type = options.choice(
            covariance_type, "covariance_type", options.COVARIANCE_TYPES
        )
        weights = np.atleast_1d(as_finite(weights, "weights"))
        if weights.ndim != 1 or weights.size == 0:
            raise ValueError(
                f"weights should have the shape (n_components,), but has {weights.shape}."
            )
        means = as_finite(means, "means")
        if means.ndim < 2 and len(weights) in (1, means.size):
            means = means.reshape(len(weights), -1)
        if means.ndim != 2 or len(means) != len(weights) or means.size == 0:
            raise ValueError(
                f"means should have the shape ({len(weights)}, n_features), but has {means.shape}."
            )
        layout = Layout(covariance_type, *means.shape)
        shape = layout.covariances_shape
        covariances = as_finite(covariances, "covariances")
        if layout.n_features == 1 and covariances.size == math.prod(shape):
            covariances = covariances.reshape(shape)
        covariances = shaped(covariances, "covariances", shape)
        if feature_names is not None and (
            np.shape(feature_names) != (layout.n_features,)
            or not all(isinstance(name, str) for name in feature_names)
        ):
            raise ValueError(
                f"feature_names must be a sequence of {layout.n_features} names (strings)."
            )
        cholesky = factorised(
            _native.core.cholesky_from_covariances, layout, covariances, "covariances"
        )
        weights = _native.core.normalised(weights, "weights")
        self.__setstate__((covariance_type, feature_names, weights, means, covariances, cholesky))

    @classmethod
    def _trusted(
        cls,
        covariance_type: str,
        feature_names: Names | None,
        *,
        weights: Floats,
        means: Floats,
        covariances: Floats,
        precisions_cholesky: Floats,
    ) -> Mixture:
        """Wrap parameters that are known to be valid and to agree."""
        mixture = cls.__new__(cls)
        mixture.__setstate__(
            (covariance_type, feature_names, weights, means, covariances, precisions_cholesky)
        )
        return mixture

    @classmethod
    def from_responsibilities(
        cls,
        X: Data,
        r: Data,
        covariance_type: str = "full",
        sample_weight: Data = None,
        *,
        reg_covar: float = 0.0,
    ) -> Mixture:
        """Take an M-step: return the mixture that best explains `X` given responsibilities.

        `r` is (n_samples, n_components), or (n_samples,) labels counted from 0. A component with
        no rows gets weight 0, and the mean and covariance of all rows.
        """
        values = as_reals(X, "X")
        rows = as_rows(values[:, None] if values.ndim == 1 else values)
        assignment, n_components = _as_assignment(r, len(rows))
        parameters = _native.core.m_step(
            options.choice(covariance_type, "covariance_type", options.COVARIANCE_TYPES),
            n_components,
            rows,
            as_weights(sample_weight, len(rows)),
            assignment,
            options.non_negative(reg_covar, "reg_covar"),
            0,
        )
        return cls._trusted(covariance_type, column_names(X), **parameters)

    @classmethod
    def load(cls, path: storage.Path) -> Mixture:
        """Read a file written by `save`. Nothing in the file is ever run as code."""
        covariance_type, names, arrays = storage.read(path)
        return cls._trusted(covariance_type, names, **arrays)

    def save(self, path: storage.Path) -> None:
        """Write a versioned .npz file to exactly this path, atomically, keeping every bit."""
        storage.write(
            path,
            self.covariance_type,
            self.feature_names,
            weights=self._weights,
            means=self._means,
            covariances=self._covariances,
            precisions_cholesky=self._cholesky,
        )

    @property
    def weights(self) -> Doubles:
        """(n_components,)"""
        return self._weights

    @property
    def means(self) -> Doubles:
        """(n_components, n_features)"""
        return self._means

    @property
    def covariances(self) -> Doubles:
        """Shaped by `covariance_type`."""
        return self._covariances

    @property
    def covariance_type(self) -> str:
        return self._layout.covariance_type

    @property
    def n_components(self) -> int:
        return self._layout.n_components

    @property
    def n_features(self) -> int:
        return self._layout.n_features

    @property
    def feature_names(self) -> tuple[str, ...] | None:
        return None if self._names is None else tuple(self._names)

    def logpdf(self, X: Data, *, missing: str = "raise") -> Floats:
        """Return the log density of each row, (n_samples,).

        With ``missing="marginalize"``, it is the density of the row's values other than NaN.
        """
        return self._score(X, "log_density", options.choice(missing, "missing", MISSING))

    def responsibilities(self, X: Data, *, missing: str = "raise") -> Floats:
        """Take an E-step: return each component's probability, (n_samples, n_components)."""
        return self._score(X, "responsibilities", options.choice(missing, "missing", MISSING))

    def squared_mahalanobis(self, X: Data) -> Floats:
        """Return the squared distance to each component, (n_samples, n_components)."""
        return self._score(X, "squared_mahalanobis")

    def statistics(self, X: Data, sample_weight: Data = None) -> Statistics:
        """Take an E-step and collect the M-step's sums, in one pass."""
        rows = self._rows(X)
        weights = as_weights(sample_weight, len(rows))
        return Statistics(
            *_native.core.statistics(*self._density(), self._covariances, rows, weights, 0)
        )

    def elbo(self, X: Data, q: Data, sample_weight: Data = None) -> tuple[float, float]:
        """Return the evidence lower bound for `q`, and q's KL divergence from the posterior.

        `q` is (n_samples, n_components) probabilities, or (n_samples,) labels. Both results are
        totals over the rows, and they add up to the log-likelihood.
        """
        rows = self._rows(X).astype(np.float64, copy=False)
        shares, n_components = _as_assignment(q, len(rows), "q")
        if shares.ndim == 1 and n_components <= self.n_components:
            shares = np.eye(self.n_components)[shares.astype(np.intp)]
        if shares.shape != (len(rows), self.n_components):
            raise ValueError(
                f"q speaks of {n_components} components, but there are {self.n_components}."
            )
        _native.core.require_probabilities(shares, "q")
        weights = as_weights(sample_weight, len(rows))
        totals = _native.core.score(*self._density(), None, rows, weights, "totals", None, 0, 0)
        log_likelihood = totals[0]

        shares = shares / shares.sum(axis=1, keepdims=True, dtype=np.float64)
        mass = shares if weights is None else shares * weights[:, None]
        held = mass > 0
        log_ratio = np.log(shares[held]) - self._score(rows, "log_joint")[held]
        bound = -float(np.sum(mass[held] * log_ratio))
        return bound, max(float(log_likelihood) - bound, 0.0)

    def sample(self, n: int, random_state: RandomSource = None) -> tuple[Doubles, Integers]:
        """Draw `n` independent rows. Return them, (n, n_features), and their components, (n,)."""
        return sampling.draw(
            self.covariance_type,
            self._weights,
            self._means,
            self._covariances,
            options.integer(n, "n", 0),
            random_state,
            shuffle=True,
        )

    def marginal(self, columns: Columns) -> Mixture:
        """Return the distribution of these columns, given by position or name, in this order."""
        kept = self._positions(columns)
        covariances = conditioning.part_of(self._layout, self._covariances, kept)
        factors = conditioning.marginal_factors(self._layout, covariances, self._cholesky, kept)
        return self._over(kept, self._weights, self._means[:, kept], covariances, factors)

    def condition(self, columns: Columns, values: Data) -> Mixture:
        """Return the distribution of the other columns, given one value for each of these."""
        marginal, given, rest, parts = self._split(columns)
        point = as_finite(values, "values")
        if point.size != len(given):
            raise ValueError(f"values must hold {len(given)} numbers, but holds {point.size}.")
        weights = marginal.responsibilities(marginal._rows(values).astype(np.float64))[0]
        means = self._means[:, rest]
        if parts.slopes is not None:
            means += (parts.slopes @ (point.ravel() - marginal.means)[..., None])[..., 0]
        return self._over(rest, weights, means, parts.covariances, parts.rest_factors)

    @overload
    def regress(self, columns: Columns, X: Data, return_std: Literal[False] = False) -> Floats: ...
    @overload
    def regress(
        self, columns: Columns, X: Data, return_std: Literal[True]
    ) -> tuple[Floats, Floats]: ...
    def regress(
        self, columns: Columns, X: Data, return_std: bool = False
    ) -> Floats | tuple[Floats, Floats]:
        """Return the mean of the other columns given these, for each row of `X`.

        `X` is (n_samples, len(columns)), and the result is (n_samples, number of other columns).
        With `return_std`, the conditional standard deviations come too.
        """
        return_std = options.boolean(return_std, "return_std")
        marginal, given, rest, parts = self._split(columns)
        rows = marginal._rows(X)
        if rows.shape[1] != len(given):
            raise ValueError(f"X has {rows.shape[1]} features, but columns names {len(given)}.")
        variances = parts.variances() if return_std else None
        means, deviations = _native.core.regress(
            *marginal._density(), self._means[:, rest], parts.slopes, variances, rows, 0
        )
        return (means, deviations) if return_std else means

    def impute(self, X: Data) -> Floats:
        """Return a copy of `X` with each NaN replaced by its mean given the rest of its row."""
        return _native.core.impute(*self._density(), self._rows(X), 0).reshape(np.shape(X))

    def overall_mean(self) -> Doubles:
        """Return the mean of the whole distribution, (n_features,)."""
        return conditioning.overall_mean(self._weights, self._means)

    def overall_covariance(self) -> Doubles:
        """Return the covariance of the whole distribution, (n_features, n_features)."""
        return conditioning.overall_covariance(
            self._layout, self._weights, self._means, self._covariances
        )

    def cdf(self, x: Data) -> Doubles:
        """Return the probability of a value up to `x`, shaped like `x`. Needs one feature."""
        return _native.core.cdf(*self._density(), as_reals(x, "x"), 0)[()]

    def ppf(self, q: Data) -> Doubles:
        """Return the values at which `cdf` reaches `q`, shaped like `q`. Needs one feature."""
        return _native.core.quantiles(*self._density(), as_reals(q, "q"), 0)[()]

    def __repr__(self) -> str:
        return (
            f"Mixture(n_components={self.n_components}, n_features={self.n_features}, "
            f"covariance_type={self.covariance_type!r})"
        )

    def __getstate__(self) -> tuple[Any, ...]:
        arrays = (self._weights, self._means, self._covariances, self._cholesky)
        return (self.covariance_type, self.feature_names, *arrays)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        covariance_type, names, *arrays = state
        self._weights, self._means, self._covariances, self._cholesky = map(_frozen, arrays)
        self._layout = Layout(covariance_type, *self._means.shape)
        self._names = None if names is None else np.array(list(names), dtype=object)

    def _density(self) -> tuple[str, Doubles, Doubles, Doubles]:
        return self.covariance_type, self._weights, self._means, self._cholesky

    def _positions(self, columns: Columns) -> list[int]:
        return positions(columns, self.n_features, self._names)

    def _split(
        self, columns: Columns
    ) -> tuple[Mixture, list[int], list[int], conditioning.Conditionals]:
        """Return the marginal in these columns, their positions, the others', and conditionals."""
        layout, given = self._layout, self._positions(columns)
        rest = conditioning.others(given, self.n_features)
        parts = conditioning.Conditionals(layout, self._covariances, self._cholesky, given, rest)
        covariances = conditioning.part_of(layout, self._covariances, given)
        means = self._means[:, given]
        marginal = self._over(given, self._weights, means, covariances, parts.given_factors)
        return marginal, given, rest, parts

    def _over(
        self,
        kept: list[int],
        weights: Floats,
        means: Doubles,
        covariances: Doubles,
        factors: Doubles,
    ) -> Mixture:
        """Return a mixture of this type over some of the columns."""
        return self._trusted(
            self.covariance_type,
            None if self._names is None else self._names[kept],
            weights=_native.core.normalised(np.asarray(weights, np.float64), "weights"),
            means=means,
            covariances=covariances,
            precisions_cholesky=factors,
        )

    def _rows(self, X: Data) -> Floats:
        values = as_reals(X, "X")
        is_one_row = values.ndim == 1 and self.n_features > 1
        require_same_names(column_names(X, "index" if is_one_row else "columns"), self._names)
        if values.ndim < 2:
            values = values.reshape((-1, 1) if self.n_features == 1 else (1, -1))
        return as_rows(values)

    def _score(self, X: Data, output: str, missing: str | None = None) -> Floats:
        result: Floats = _native.core.score(
            *self._density(), None, self._rows(X), None, output, missing, 0, 0
        )
        return result


def _frozen(values: Floats) -> Doubles:
    """Return a copy that cannot be made writable, because it lives in a bytes object."""
    array = np.asarray(values, dtype=np.float64)
    return np.frombuffer(array.tobytes()).reshape(array.shape)


def _as_assignment(r: Data, n_samples: int, name: str = "r") -> tuple[Floats | Integers, int]:
    """Return responsibilities or labels, and how many components they speak of."""
    values = as_reals(r, name)
    if values.ndim not in (1, 2) or len(values) != n_samples:
        raise ValueError(
            f"{name} should have the shape ({n_samples}, n_components), or ({n_samples},) for "
            f"labels, but has {values.shape}."
        )
    if values.ndim == 2:
        return as_rows(values, name), values.shape[1]
    wrong = ~((values >= 0) & (values < 2**31 - 1) & (values == np.floor(values)))
    if wrong.any():
        row = wrong.argmax()
        raise ValueError(
            f"Labels in {name} must be integers from 0 up, but row {row} has {values[row]}."
        )
    return values.astype(np.int32), int(values.max()) + 1
