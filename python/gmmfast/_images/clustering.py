"""Weighted k-means on an image's distinct colours, searched harder than one start would be.

Single starts differ by tenths of a decibel, because Lloyd's algorithm cannot move a centre from
where it does little to where it would do more. So a search moves centres about on a coarse version
of the colours, where a fit is cheap, and only its result is refined on all of them.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._kmeans import KMeans
from .._types import Doubles, Floats, Integers

type _Fit = dict[str, Any]

_STARTS = 2
_SEARCH_TOL = 3e-4
_GROWN_ITERATIONS = 5
# (most centres, rounds of search). The more centres, the more their luck averages out.
_ROUNDS = ((32, 12), (128, 6), (512, 4))
# With fewer rows than this for each centre, a coarse version misleads.
_FEWEST_ROWS_PER_CENTRE = 24
_MOST_CELLS = 2**21


@dataclass(frozen=True)
class Clusterer:
    seed: int
    n_threads: int

    def centres(self, colors: NDArray[Any], counts: Integers, n_centres: int) -> Doubles:
        """Return up to `n_centres` centres, which are the colours themselves if they are few."""
        if len(colors) <= n_centres:
            return colors.astype(np.float64)
        rows, weights = _as_floats(colors), counts.astype(np.float64)
        start = self._search(*self._coarsened(rows, weights, n_centres), n_centres)
        centres: Doubles = self._fit_from(start, rows, weights)["centres"]
        return centres

    def nearest(self, palette: NDArray[Any], colors: NDArray[Any]) -> Integers:
        """Return each colour's nearest entry of the palette. The lowest index wins a tie."""
        centres = np.ascontiguousarray(palette, np.float64)
        labels = _native.core.nearest_centres(centres, _as_floats(colors), self.n_threads)
        return labels.astype(np.intp)

    def _coarsened(self, rows: Floats, weights: Doubles, n_centres: int) -> tuple[Floats, Doubles]:
        """Merge rows that are closer to each other than they will be to their centres."""
        fewest = _FEWEST_ROWS_PER_CENTRE * n_centres
        if len(rows) < 4 * fewest:
            return rows, weights
        # Integers are summed ten times as fast.
        sample = rows[_spaced_by_mass(weights.astype(np.int64), fewest, 0.5)]
        inertia = self._fit(sample, None, KMeans(n_centres, max_iter=3))["inertia"]
        cells, cell_weights = _merged_on_grid(rows, weights, math.sqrt(inertia / sample.size))
        return (cells, cell_weights) if len(cells) >= fewest else (rows, weights)

    def _search(self, rows: Floats, weights: Doubles, n_centres: int) -> Doubles:
        """Each round adds centres where the error is, then merges the pairs that matter least."""
        n_rounds = next((rounds for most, rounds in _ROUNDS if n_centres <= most), 0)
        n_starts = _STARTS if n_rounds else 1
        best = self._fit(rows, weights, KMeans(n_centres, n_init=n_starts, tol=_SEARCH_TOL))
        n_added = min(n_centres // 4 + 1, len(rows) - n_centres)
        for offsets in np.random.default_rng(self.seed).random((n_rounds, n_added)):
            misses = rows - best["centres"].take(best["labels"], axis=0)
            errors = np.einsum("ij,ij->i", misses, misses) * weights
            start = np.vstack([best["centres"], rows[_spaced_by_mass(errors, n_added, offsets)]])
            grown = self._fit_from(start, rows, weights, max_iter=_GROWN_ITERATIONS)
            start = _merged_pairs(grown["centres"], grown["weights"], n_added)
            candidate = self._fit_from(start, rows, weights, tol=_SEARCH_TOL)
            if candidate["inertia"] < best["inertia"]:
                best = candidate
        centres: Doubles = best["centres"]
        return centres

    def _fit_from(self, start: Floats, rows: Floats, weights: Doubles, **options: Any) -> _Fit:
        return self._fit(rows, weights, KMeans(len(start), init=start, **options))

    def _fit(self, rows: Floats, weights: Doubles | None, model: KMeans) -> _Fit:
        # Not `model.fit`, which warns of an empty cluster: here that is only an unused colour.
        settings = model._settings(rows.shape[1]) | {"seed": self.seed}
        return _native.core.fit_kmeans(rows, weights, settings, None, self.n_threads)


def _as_floats(colors: NDArray[Any]) -> Floats:
    """Convert exactly, with each channel contiguous."""
    return np.asfortranarray(colors, np.result_type(colors.dtype, np.float32))


def _merged_on_grid(rows: Floats, weights: Doubles, side: float) -> tuple[Floats, Doubles]:
    """Return the mean and the weight of each occupied cell of a grid."""
    most_bins = int(_MOST_CELLS ** (1 / rows.shape[1]))
    cell = np.zeros(len(rows), np.int32)
    for channel in rows.T:
        low = channel.min()
        span = float(channel.max() - low)
        width = max(side, span / most_bins)
        if rows.dtype.type(width) > 0:
            bins = ((channel - low) / width).astype(np.int32)
            cell *= bins.max() + 1
            cell += bins
    index = cell.astype(np.intp)
    totals = np.bincount(index, weights)
    occupied = np.flatnonzero(totals > 0)
    sums = np.stack([np.bincount(index, weights * channel)[occupied] for channel in rows.T], axis=1)
    cell_weights = np.asarray(totals[occupied], np.float64)
    return (sums / cell_weights[:, None]).astype(rows.dtype), cell_weights


def _spaced_by_mass(masses: NDArray[Any], count: int, offsets: Doubles | float) -> Integers:
    """Cut the total mass into `count` equal parts, and pick the item at an offset into each."""
    cumulative = np.cumsum(masses)
    targets: Doubles = (np.arange(count) + offsets) / count * cumulative[-1]
    return np.searchsorted(cumulative, targets)


def _merged_pairs(centres: Doubles, weights: Doubles, n_pairs: int) -> Doubles:
    """Merge the disjoint pairs of clusters that raise the inertia least, by Ward's criterion."""
    centres = centres.copy()
    weights = np.maximum(weights, 1e-9)  # An empty cluster goes first, without dividing by zero.
    costs = np.zeros((len(centres), len(centres)))
    for channel in centres.T:
        costs += (channel[:, None] - channel) ** 2
    costs /= 1 / weights[:, None] + 1 / weights
    np.fill_diagonal(costs, np.inf)
    kept = np.ones(len(centres), bool)
    for _ in range(n_pairs):
        i, j = divmod(int(costs.argmin()), len(centres))
        centres[i] += weights[j] / (weights[i] + weights[j]) * (centres[j] - centres[i])
        kept[j] = False
        costs[i] = costs[j] = costs[:, i] = costs[:, j] = np.inf
    return centres[kept]
