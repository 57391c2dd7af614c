"""EM for a model that the user writes in Python."""

import dataclasses
from typing import Any, Protocol

import numpy as np

from . import _native
from ._common import options
from ._common.progress import Callback, observing
from ._types import Auto, Doubles
from .exceptions import _warn

_FLOAT64_ROUNDING = 1e-9
_FLOAT32_ROUNDING = 1e-4


class EMModel[Params](Protocol):
    """What `run_em` needs of a model. The data, parameters and expectations may be anything."""

    def e_step(self, X: Any, params: Params, /) -> tuple[Any, Any]:
        """Return the expectations under the posterior, and the log-likelihood of `params`."""

    def m_step(self, X: Any, expectations: Any, /) -> Params:
        """Return the parameters that maximise the expected log-likelihood."""


@dataclasses.dataclass(frozen=True, eq=False)
class EMResult[Params]:
    """The result of `run_em`.

    Attributes
    ----------
    params
        What the last M-step returned.
    history : (n_iter,)
        The log-likelihood at each iteration, before its M-step.
    converged : bool
    """

    params: Params
    history: Doubles
    converged: bool

    @property
    def n_iter(self) -> int:
        return len(self.history)


class _Steps[Params]:
    """Holds the model's state between the calls that the core's loop makes."""

    def __init__(
        self, model: EMModel[Params], X: Any, params: Params, rounding: float | None
    ) -> None:
        self._model = model
        self._X = X
        self._expectations: Any = None
        self._rounding_is_given = rounding is not None
        self.params = params
        self.rounding = _FLOAT64_ROUNDING if rounding is None else rounding

    def expect(self) -> float:
        answer = self._model.e_step(self._X, self.params)
        if not isinstance(answer, tuple | list) or len(answer) != 2:
            raise TypeError(
                "e_step must return a pair (expectations, log_likelihood), "
                f"but returned {answer!r:.60}."
            )
        self._expectations, log_likelihood = answer[0], np.asarray(answer[1])
        if log_likelihood.ndim != 0 or log_likelihood.dtype.kind not in "iuf":
            raise TypeError(
                "e_step must return the log-likelihood second, as one real number for all of X, "
                f"but returned {answer[1]!r:.60}."
            )
        if log_likelihood.dtype == np.float32 and not self._rounding_is_given:
            self.rounding = _FLOAT32_ROUNDING
        return float(log_likelihood)

    def maximise(self) -> None:
        self.params = self._model.m_step(self._X, self._expectations)
        self._expectations = None  # They can be as large as the data.


def run_em[Params](
    model: EMModel[Params],
    X: Any,
    params: Params,
    tol: float = 1e-6,
    max_iter: int = 1000,
    *,
    rounding: float | Auto = "auto",
    verbose: int = 0,
    callback: Callback | None = None,
) -> EMResult[Params]:
    """Fit your own model by EM, from the start `params`.

    Parameters
    ----------
    model
        Has ``e_step(X, params) -> (expectations, log_likelihood)`` and
        ``m_step(X, expectations) -> params``.
    X
        Goes to both steps as it is.
    params
    tol : float
        Stop once an iteration raises the log-likelihood by less than this. 0 never stops.
    max_iter : int
    rounding : float or "auto"
        The largest fall of the log-likelihood, relative to its size or to 1 if that is larger,
        that is not an error. "auto" is 1e-9, or 1e-4 if `e_step` returns a float32.
    verbose : int
        1 or more shows a progress bar with the log-likelihood.
    callback : callable, optional
        After each iteration, ``callback(iteration, log_likelihood, params)`` gets the updated
        parameters; if it returns True, the run ends there.

    Raises
    ------
    ValueError
        If the log-likelihood falls or is not finite, which means a fault in the model.
    """
    for name in ("e_step", "m_step"):
        if not callable(getattr(model, name, None)):
            raise TypeError(f"model must have a method {name}, but {model!r:.60} has none.")
    tol, max_iter = options.non_negative(tol, "tol"), options.integer(max_iter, "max_iter", 1)
    allowed = None if options.is_auto(rounding) else options.non_negative(rounding, "rounding")
    steps = _Steps(model, X, params, allowed)
    with observing(
        callback,
        lambda state: state.params,
        verbose=options.verbosity(verbose),
        title="EM",
        objective_name="log-likelihood",
    ) as observer:
        result = _native.core.run_em(steps, tol, max_iter, observer)
    if result["ending"] == "out_of_iterations" and tol > 0:
        _warn(f"EM did not converge in max_iter={max_iter} iterations. Raise max_iter or tol.")
    return EMResult(steps.params, result["objectives"], result["ending"] == "converged")
