"""Joins a fit's progress bar and the user's callback into the core's one observer."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
lazy from tqdm.auto import tqdm

type Callback = Callable[[int, float, Any], object]
type Observer = Callable[[int, float, Callable[[], Any]], bool]


@contextlib.contextmanager
def observing(
    callback: Callback | None,
    present: Callable[[Any], Any],
    *,
    verbose: int,
    title: str,
    objective_name: str,
    interval: int = 1,
) -> Iterator[Observer | None]:
    """Yield an observer, or None if nobody watches. `present` wraps the core's parameters."""
    if callback is not None and not callable(callback):
        raise ValueError(f"callback must be callable, but is {callback!r}.")
    if callback is None and not verbose:
        yield None
        return
    with tqdm(desc=title, disable=not verbose, miniters=interval) as bar:

        def observe(iteration: int, objective: float, get_parameters: Callable[[], Any]) -> bool:
            bar.set_postfix_str(f"{objective_name}={objective:.8g}", refresh=False)
            bar.update()
            if callback is None:
                return False
            answer = callback(iteration, objective, present(get_parameters()))
            # Only True stops: a callback may end in a call that happens to return something.
            return isinstance(answer, bool | np.bool_) and bool(answer)

        yield observe
