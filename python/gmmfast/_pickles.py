"""Gives every class that a pickle can hold a name that does not depend on where it is defined.

A pickle finds a class by its ``__module__`` and name. Public classes go under ``gmmfast``, and the
private ones that they hold go under this module. Saved pickles rely on both, so the names here may
be added to, but not changed.
"""

from collections.abc import Iterable

from ._batches.stacked_results import StackedResults
from ._images.pillow import Metadata
from ._regression.bayesian_ridge import RegressionParameters
from ._regression.summary import RegressionSummary
from ._regression.weight_covariance import WeightCovariance
from ._streams.online import History
from ._streams.row_sample import RowSample, _Piece

_PRIVATE = (
    History,
    Metadata,
    RegressionParameters,
    RegressionSummary,
    RowSample,
    StackedResults,
    WeightCovariance,
    _Piece,
)


def pin_names(public: Iterable[object]) -> None:
    for member in public:
        if isinstance(member, type) and member.__module__.startswith("gmmfast._"):
            member.__module__ = "gmmfast"
    for kind in _PRIVATE:
        kind.__module__ = __name__
