"""Chooses the widest build of the C++ core that the processor can run."""

import importlib
import os
from typing import TYPE_CHECKING

from ._processor import instruction_sets

_KNOWN = ("baseline", "avx2", "avx512")


def _chosen_instruction_set() -> str:
    supported = instruction_sets()
    wanted = os.environ.get("GMMFAST_ISA") or supported[-1]
    if wanted not in _KNOWN:
        raise ImportError(f"GMMFAST_ISA must be one of {', '.join(_KNOWN)}, but is {wanted!r}.")
    if wanted not in supported:
        raise ImportError(
            f"GMMFAST_ISA asks for {wanted}, but this processor supports only "
            f"{', '.join(supported)}."
        )
    return wanted


if TYPE_CHECKING:
    from . import _core_baseline as core
else:
    core = importlib.import_module(f"._core_{_chosen_instruction_set()}", __package__)

__all__ = ["core"]
