"""Importing the package, choosing a build of the core, and reporting on it."""

import importlib.metadata

import pytest

import gmmfast
import gmmfast.cluster
import gmmfast.mixture
from gmmfast import _processor
from support import run_code

SHOW_CONFIG = "import gmmfast; gmmfast.show_config()"


def as_dict(report):
    return {key: value.strip() for key, value in (row.split(":", 1) for row in report.splitlines())}


def test_show_config(instruction_set, capsys):
    gmmfast.show_config()
    config = as_dict(capsys.readouterr().out)
    assert config["gmmfast"] == gmmfast.__version__
    assert config["instruction set"] == instruction_set
    assert int(config["threads"]) >= 1
    assert config["Eigen"].startswith("5.")
    assert config["OpenMP runtime"]


def test_version_is_that_of_the_installed_distribution():
    installed = [found.version for found in importlib.metadata.distributions(name="gmmfast")]
    if not installed:
        pytest.skip("running from the source tree")
    assert installed[0] == gmmfast.__version__


def test_default_is_the_widest_instruction_set_and_the_openmp_limit():
    config = as_dict(run_code(SHOW_CONFIG, GMMFAST_ISA="", OMP_NUM_THREADS="1"))
    assert config["instruction set"] == _processor.instruction_sets()[-1]
    assert config["threads"] == "1"


@pytest.mark.parametrize("name", _processor.instruction_sets())
def test_forced_instruction_set_is_the_only_one_loaded(name):
    code = f"""
        {SHOW_CONFIG}
        import sys
        print("loaded:", *(name for name in sys.modules if name.startswith("gmmfast._core")))
        """
    config = as_dict(run_code(code, GMMFAST_ISA=name))
    assert (config["instruction set"], config["loaded"]) == (name, f"gmmfast._core_{name}")


@pytest.mark.parametrize(
    ("name", "message"), [("sse9", "must be one of"), ("avx2", "supports only baseline")]
)
def test_instruction_set_that_cannot_run(name, message):
    code = """
        import sys, types
        old_processor = types.SimpleNamespace(instruction_sets=lambda: ["baseline"])
        sys.modules["gmmfast._processor"] = old_processor
        try:
            import gmmfast
        except ImportError as error:
            print(error)
        """
    error = run_code(code, GMMFAST_ISA=name)
    assert "GMMFAST_ISA" in error
    assert message in error


def test_nothing_heavy_is_imported_even_by_a_fit():
    code = """
        import sys
        import gmmfast
        X = [[0.0], [1.0], [5.0], [6.0]]
        gmmfast.KMeans(2).fit(X).transform(X)
        gmmfast.GaussianMixture().fit(X).predict(X)
        print(*sys.modules)
        """
    heavy = {"dask", "matplotlib", "pandas", "PIL", "polars", "scipy", "sklearn", "tqdm"}
    assert not heavy & set(run_code(code).split())


def test_modules_named_after_those_of_scikit_learn():
    assert gmmfast.mixture.GaussianMixture is gmmfast.GaussianMixture
    assert gmmfast.cluster.KMeans is gmmfast.KMeans
