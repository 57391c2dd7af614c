"""Finds the Python that holds a library: this one, or else the one that PEER_PYTHON names."""

import contextlib
import importlib.metadata
import importlib.util
import os
import sys
from typing import NamedTuple

from .process import Process


class Installation(NamedTuple):
    python: str
    versions: dict[str, str]  # By package.


def find(module: str) -> Installation | None:
    found = _find_here(module)
    if found or "PEER_PYTHON" not in os.environ:
        return found
    with contextlib.closing(Process(os.environ["PEER_PYTHON"], {})) as process:
        found = process.call(_find_here, module, True)
    return found


def _find_here(module: str, name_python: bool = False) -> Installation | None:
    if not importlib.util.find_spec(module):
        return None
    packages = importlib.metadata.packages_distributions().get(module, [])
    suffix = " on Python {}.{}".format(*sys.version_info) if name_python else ""
    return Installation(
        sys.executable, {p: importlib.metadata.version(p) + suffix for p in packages}
    )
