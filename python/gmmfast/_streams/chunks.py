"""The marker for data that is read piece by piece."""

from collections.abc import Callable, Iterable

from .._types import Data


class Chunks:
    """Rows that do not fit in memory. Pass it in place of `X`, for an exact fit.

    Parameters
    ----------
    read : callable
        Called once for each pass over the data. It returns a fresh iterable of the same chunks, in
        the same order. A chunk is ``X`` or the tuple ``(X, weights)``; for regression, ``(X, y)``
        or ``(X, y, weights)``. Chunks may differ in length, and may reuse one buffer.

    Examples
    --------
    >>> chunks = Chunks(lambda: (np.load(path) for path in paths))
    >>> GaussianMixture(8).fit(chunks)
    """

    def __init__(self, read: Callable[[], Iterable[Data]]) -> None:
        if not callable(read):
            raise TypeError(
                "Chunks takes a function, because a fit reads the data many times, but got "
                f"{type(read).__name__}. For a list, write Chunks(lambda: chunks); for a generator "
                "function, pass it without calling it."
            )
        self.read = read

    def __repr__(self) -> str:
        return f"Chunks({self.read!r})"

    def __array__(self, *args: object, **kwargs: object) -> None:
        raise TypeError(
            "Chunks cannot be used here. It is for an estimator's fit, score and predictions."
        )
