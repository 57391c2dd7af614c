"""Fixtures that repeat a test along one axis. Plain helpers are in support.py."""

import importlib
import os

import hypothesis
import numpy as np
import pytest

from gmmfast import _native, _processor

pytest.register_assert_rewrite("support")

import support  # noqa: E402

# The same examples on every run, and no verdict that depends on the machine's speed.
hypothesis.settings.register_profile(
    "repeatable",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=300,
    suppress_health_check=[hypothesis.HealthCheck.too_slow],
)
hypothesis.settings.load_profile("repeatable")


FORCED = os.environ.get("GMMFAST_ISA")


@pytest.fixture(params=[FORCED] if FORCED else _processor.instruction_sets())
def instruction_set(request, monkeypatch):
    """Each build of the core that this processor can run, unless one is forced."""
    core = importlib.import_module(f"gmmfast._core_{request.param}")
    monkeypatch.setattr(_native, "core", core)
    return request.param


@pytest.fixture(params=["full", "tied", "diag", "spherical"])
def covariance_type(request):
    return request.param


@pytest.fixture(params=[np.float64, np.float32])
def dtype(request):
    return request.param


@pytest.fixture(params=[support.plain_em, support.lloyd], ids=["mixture", "kmeans"])
def make(request):
    """Makes each kind of estimator, from a number of groups and any shared arguments."""
    return request.param


@pytest.fixture
def X():
    """300 rows with 4 columns, in 3 overlapping groups."""
    return support.overlapping(300, 4, 3)
