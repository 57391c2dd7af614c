"""Turns what users pass as a batch into what the core can read in place."""

import collections
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._common.arrays import as_reals, as_rows, as_weights
from .._common.columns import column_names, require_same_names
from .._types import Data, Doubles, Floats, Names


class Datasets:
    """Equal datasets as one (B, N, D) array, or others as a list of (N_i, D) arrays.

    A listed dataset that cannot be read is replaced by as many rows of NaN, and `errors` says why.
    """

    rows: Floats | list[Floats]
    weights: Doubles | list[Doubles | None] | None

    def __init__(
        self,
        datasets: Data,
        sample_weight: Data = None,
        n_features: int | None = None,
        names: Names | None = None,
    ) -> None:
        if hasattr(datasets, "columns"):
            raise TypeError(
                "datasets is a frame, so its rows or its columns could be meant. For one model for "
                "each column pass {name: frame[name] for name in frame.columns}; for each row, "
                "frame.to_numpy(); for each group, dict(iter(frame.groupby(key)[columns]))."
            )
        if hasattr(datasets, "get_group"):
            raise TypeError("datasets is a grouped frame. Pass dict(iter(groups)).")
        self.keys: list[Hashable] | None = list(datasets) if isinstance(datasets, Mapping) else None
        self.errors: dict[int, str] = {}
        self.names = names
        if isinstance(datasets, Mapping):
            self._read_each(list(datasets.values()), sample_weight, n_features)
        elif _is_stack(datasets):
            self._read_stack(datasets, sample_weight)
        elif hasattr(datasets, "__iter__") and not isinstance(datasets, str | bytes):
            self._read_each(list(datasets), sample_weight, n_features)
        else:
            raise TypeError(
                f"datasets must be an array, a sequence or a mapping, but is {datasets!r:.60}."
            )

    def __len__(self) -> int:
        return len(self.sizes)

    @property
    def dtype(self) -> np.dtype[np.floating]:
        """float32 if all are."""
        return np.dtype(np.float32 if self.is_single.all() else np.float64)

    def _read_stack(self, datasets: Data, sample_weight: Data) -> None:
        stack = as_reals(datasets, "datasets")
        require_stack(stack.shape)
        self.rows = stack = stack[..., None] if stack.ndim == 2 else stack
        count, n_samples, self.n_features = stack.shape
        self.sizes: NDArray[np.intp] = np.broadcast_to(np.intp(n_samples), count)
        self.is_single: NDArray[np.bool_] = np.broadcast_to(stack.dtype == np.float32, count)
        self.weights = None
        if sample_weight is not None:
            given = as_reals(sample_weight, "sample_weight")
            weights = np.full(n_samples, given) if given.ndim == 0 else given
            weights = np.ascontiguousarray(weights, np.float64)
            if weights.shape not in ((n_samples,), (count, n_samples)):
                raise ValueError(
                    f"sample_weight should have the shape ({n_samples},) or "
                    f"({count}, {n_samples}), but has {weights.shape}."
                )
            self.weights = np.broadcast_to(weights, (count, n_samples))

    def _read_each(self, items: list[Data], sample_weight: Data, n_features: int | None) -> None:
        if not items:
            raise ValueError("datasets is empty: at least one dataset is required.")
        if all(np.isscalar(item) for item in items):
            raise ValueError("datasets must hold arrays of numbers. For one dataset, pass [X].")
        rows: list[Floats] = [np.empty((0, 1))] * len(items)
        weights: list[Doubles | None] = [None] * len(items)
        names: list[Names | None] = [None] * len(items)
        for i, (item, given) in enumerate(
            zip(items, self._each_weight(sample_weight, len(items)), strict=True)
        ):
            try:
                values = as_reals(item, "X")
                values = as_rows(values[:, None] if values.ndim == 1 else values)
                names[i], weights[i], rows[i] = (
                    column_names(item),
                    as_weights(given, len(values)),
                    values,
                )
            except (TypeError, ValueError) as error:
                self.errors[i] = str(error)

        # The majority decides, so that an odd dataset fails alone wherever it stands.
        self.n_features = n_features or _commonest(x.shape[1] for x in rows if len(x)) or 1
        if self.names is None:
            usual = _commonest(
                tuple(n) for n in names if n is not None and len(n) == self.n_features
            )
            self.names = None if usual is None else np.array(usual, dtype=object)
        for i, values in enumerate(rows):
            try:
                require_same_names(names[i], self.names)
            except ValueError as error:
                self.errors[i] = str(error)
            if i not in self.errors and values.shape[1] != self.n_features:
                self.errors[i] = (
                    f"X has {values.shape[1]} features, but the batch has {self.n_features}."
                )
            if i in self.errors:
                # The core then fails it, and its outputs still line up with its rows. float32
                # leaves the batch's precision to the others.
                shape = (_length(items[i]), self.n_features)
                rows[i], weights[i] = np.broadcast_to(np.float32(np.nan), shape), None
        self.rows, self.weights = rows, None if sample_weight is None else weights
        self.sizes = np.array([len(values) for values in rows])
        self.is_single = np.array([values.dtype == np.float32 for values in rows])

    def _each_weight(self, sample_weight: Data, count: int) -> list[Data]:
        if isinstance(sample_weight, Mapping):
            if self.keys is None or sample_weight.keys() != set(self.keys):
                raise ValueError(
                    "sample_weight is a mapping, so datasets must be one with the same keys."
                )
            return [sample_weight[key] for key in self.keys]
        if hasattr(sample_weight, "columns"):
            raise TypeError(
                "sample_weight is a frame, so its rows or its columns could be meant. For its "
                "columns pass {name: frame[name] for name in frame.columns}; for its rows, "
                "frame.to_numpy()."
            )
        if not hasattr(sample_weight, "__len__") or getattr(sample_weight, "ndim", 1) == 0:
            return [sample_weight] * count
        each = list(sample_weight)
        if all(np.isscalar(weight) for weight in each):
            return [as_weights(each, len(each))] * count
        if len(each) != count:
            raise ValueError(
                f"sample_weight has {len(each)} entries, but there are {count} datasets."
            )
        return each

    def for_each_row(self, fill: float, dtype: Any, *width: int) -> NDArray[Any]:
        """Return one array with a row for every row of every dataset."""
        return np.full((int(self.sizes.sum()), *width), fill, dtype=dtype)

    def by_dataset(self, values: NDArray[Any]) -> Any:
        """Divide such an array: along a new first axis, or into a list if the sizes differ."""
        if isinstance(self.rows, list) and (self.sizes != self.sizes[0]).any():
            return np.split(values, np.cumsum(self.sizes)[:-1])
        return values.reshape(len(self), self.sizes[0], *values.shape[1:])


def require_stack(shape: tuple[int, ...]) -> None:
    if len(shape) not in (2, 3) or 0 in shape:
        raise ValueError(
            "datasets should have the shape (n_datasets, n_samples, n_features) or "
            f"(n_datasets, n_samples), with at least one of each, but has {shape}."
        )


def _is_stack(datasets: Data) -> bool:
    """Whether this is one array of numbers. An array of objects is a sequence of datasets."""
    is_array = hasattr(datasets, "__array__") or hasattr(datasets, "__dlpack__")
    return is_array and getattr(datasets, "dtype", None) != np.dtype(object)


def _commonest[Value](values: Iterable[Value]) -> Value | None:
    """The earliest wins a tie."""
    counts = collections.Counter(values)
    return max(counts, key=counts.__getitem__, default=None)


def _length(item: Data) -> int:
    try:
        return len(item)
    except TypeError:
        return 0


def label_dtype(n_labels: int) -> np.dtype[Any]:
    """Return the smallest signed type that holds -1 and every label."""
    return np.min_scalar_type(-n_labels)
