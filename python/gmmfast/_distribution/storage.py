"""The file that holds a Mixture. docs/saving.md describes the format."""

import contextlib
import io
import json
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from .. import _native
from .._common import options
from .._common.arrays import as_finite
from .._common.parameters import Layout, shaped
from .._types import Doubles, Names

type Path = str | os.PathLike[str]

_FORMAT = "gmmfast.Mixture"
_VERSION = 1


def write(
    path: Path, covariance_type: str, names: tuple[str, ...] | None, **arrays: Doubles
) -> None:
    entries: dict[str, Any] = {
        "format": _FORMAT,
        "version": np.int64(_VERSION),
        "covariance_type": covariance_type,
        # NumPy's own arrays of text drop trailing NUL characters.
        "feature_names": json.dumps(names),
        **arrays,
    }
    content = io.BytesIO()
    np.savez(content, **entries)
    try:
        _replace(os.path.realpath(path), content.getvalue())
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def read(path: Path) -> tuple[str, Names | None, dict[str, Doubles]]:
    """Return the covariance type, the feature names and the four arrays, all checked."""
    label = repr(os.fspath(path))
    foreign = ValueError(f"{label} is not a file written by Mixture.save.")
    with open(path, "rb") as file:
        if not b"PK\x03\x04".startswith(file.read(4)):
            raise foreign
        file.seek(0)
        try:
            with np.load(file, allow_pickle=False) as archive:
                is_ours = "format" in archive and str(archive["format"]) == _FORMAT
                version = int(archive["version"]) if is_ours else None
                entries = dict(archive) if version == _VERSION else {}
        except Exception as error:  # What a damaged archive raises depends on where the damage is.
            raise ValueError(f"{label} is truncated or damaged.") from error
    if version is None or version < 1:
        raise foreign
    if version > _VERSION:
        raise ValueError(
            f"{label} has format version {version}, but this gmmfast reads only up to version "
            f"{_VERSION}. Upgrade gmmfast."
        )
    try:
        return _checked(entries)
    except KeyError as error:
        raise ValueError(f"{label} is damaged: it has no entry {error}.") from None
    except (TypeError, ValueError) as error:
        raise ValueError(f"{label} is damaged: {error}") from None


def _checked(entries: Mapping[str, Any]) -> tuple[str, Names | None, dict[str, Doubles]]:
    kind = str(entries["covariance_type"])
    options.choice(kind, "covariance_type", options.COVARIANCE_TYPES)
    means = as_finite(entries["means"], "means")
    if means.ndim != 2 or means.size == 0:
        raise ValueError(f"means has the shape {means.shape}.")
    layout = Layout(kind, *means.shape)
    arrays = {"means": means, "weights": shaped(entries["weights"], "weights", means.shape[:1])}
    # Only as a check: the stored bits are kept.
    _native.core.normalised(arrays["weights"], "weights")
    matrices = kind in ("full", "tied")
    for name in ("covariances", "precisions_cholesky"):
        values = arrays[name] = shaped(entries[name], name, layout.covariances_shape)
        if (values.diagonal(0, -2, -1) if matrices else values).min() <= 0:
            raise ValueError(f"{name} must have a positive diagonal.")
    if matrices and np.tril(arrays["precisions_cholesky"], -1).any():
        raise ValueError("precisions_cholesky must be upper triangular.")
    names = json.loads(str(entries["feature_names"]))
    if names is None:
        return kind, None, arrays
    if not isinstance(names, list) or list(map(type, names)) != [str] * layout.n_features:
        raise ValueError(f"feature_names must list {layout.n_features} names.")
    return kind, np.array(names, dtype=object), arrays


def _replace(path: str, content: bytes) -> None:
    """Write a file so that readers, even after a crash, find the old one or all of the new."""
    temporary = os.path.join(os.path.dirname(path), f".gmmfast-{os.urandom(8).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            with contextlib.suppress(OSError):
                os.chmod(temporary, os.stat(path).st_mode & 0o777)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, path)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.remove(temporary)
