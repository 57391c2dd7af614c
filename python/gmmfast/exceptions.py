"""gmmfast's errors and warnings.

Once a program has imported scikit-learn, what gmmfast raises is also an instance of
scikit-learn's class of the same name, so existing ``except`` clauses and filters keep working.
"""

import functools
import os
import sys
import warnings
from typing import Any

__all__ = ["ConvergenceWarning", "NotFittedError"]

_PACKAGE = os.path.dirname(__file__) + os.sep


class NotFittedError(ValueError, AttributeError):
    """An estimator was used before it was fitted."""


class ConvergenceWarning(UserWarning):
    """A fit ended, but not as well as was asked."""


@functools.cache
def _joined(ours: type, theirs: type) -> type:
    # The joined class has no importable name, so its instances pickle as a call that remakes it.
    def reduce(self: Exception) -> tuple[Any, ...]:
        return _compatible, (ours, *self.args)

    return type(ours.__name__, (ours, theirs), {"__module__": __name__, "__reduce__": reduce})


def _compatible[Kind: Exception](kind: type[Kind], *args: object) -> Kind:
    theirs = getattr(sys.modules.get("sklearn.exceptions"), kind.__name__, None)
    ours: type = kind
    exception: Kind = (_joined(ours, theirs) if theirs else ours)(*args)
    return exception


def _warn(message: str, kind: type[Warning] = ConvergenceWarning) -> None:
    """Warn, pointing at the first caller outside this package."""
    warnings.warn(_compatible(kind, message), skip_file_prefixes=(_PACKAGE,))
