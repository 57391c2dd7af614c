"""A fit makes no copy of the data, and keeps little for each row."""

import pytest

from support import HAS_PROC, run_code

pytestmark = pytest.mark.skipif(not HAS_PROC, reason="reads the peak memory from /proc")


def added_bytes_per_row(call, n_features, dtype, n_samples=2_000_000):
    """How far a call raises the peak memory of a new process. Each thread has its own scratch."""
    code = f"""
        import re, warnings
        import numpy as np
        from gmmfast import ConvergenceWarning, GaussianMixture, KMeans, Mixture

        def peak():
            with open("/proc/self/status") as status:
                return 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", status.read())[1])

        def em(n_components, start):
            return GaussianMixture(
                n_components, init_params=start, max_iter=2, tol=0, reg_covar=1e-6, random_state=0
            )

        warnings.simplefilter("ignore", ConvergenceWarning)
        rows = np.random.default_rng(0).random(({n_samples}, {n_features}), dtype="{dtype}")
        rows[::2] += 10
        given = Mixture(np.full(64, 1 / 64), rows[:64], [np.eye({n_features})] * 64)
        call = lambda X: {call}
        call(rows[:1000])  # Loads the code.
        before = peak()
        call(rows)
        print(peak() - before)
        """
    return int(run_code(code, OMP_NUM_THREADS="2")) / n_samples


def test_the_measurement_sees_a_copy():
    assert added_bytes_per_row("X.copy()", 8, "float32") > 30


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_em_from_given_parameters_keeps_nothing_for_each_row(dtype):
    assert added_bytes_per_row("em(64, given).fit(X).bic(X)", 8, dtype) < 4


def test_em_from_kmeans():
    assert added_bytes_per_row("em(2, 'kmeans').fit(X)", 8, "float64") < 16


def test_predict_makes_only_its_result():
    call = "GaussianMixture.from_mixture(given).predict(X)"
    assert added_bytes_per_row(call, 8, "float32") < 8 + 4


def test_kmeans_reads_integers_in_place():
    call = "KMeans(2, random_state=0).fit(X[:1000]).predict(X.view(np.int32))"
    assert added_bytes_per_row(call, 8, "float32") < 4 + 4


def test_kmeans_reads_fortran_order_in_place():
    call = "KMeans(2, max_iter=2, random_state=0).fit(X.reshape(8, -1).T)"
    assert added_bytes_per_row(call, 8, "float64") < 16


@pytest.mark.parametrize(
    ("n_features", "dtype", "arguments", "limit"),
    [
        (1, "float64", "", 40),
        (3, "float32", "", 16),
        (8, "float64", "", 16),
        (8, "float32", "init='random', n_init=4, order='mean'", 16),
        (40, "float32", "", 40),
        (20, "float64", "", 40),
    ],
)
def test_kmeans(n_features, dtype, arguments, limit):
    call = f"KMeans(50, max_iter=4, random_state=0, {arguments}).fit(X)"
    assert added_bytes_per_row(call, n_features, dtype) <= limit


@pytest.mark.parametrize(("dtype", "quarter"), [("float32", 200), ("float64", 400)])
def test_kmeans_on_long_rows_keeps_within_a_quarter_of_their_size(dtype, quarter):
    # Without the two far groups, which would make a lattice too coarse to be used.
    call = "KMeans(200, max_iter=2, random_state=0).fit(np.remainder(X, 1, out=X))"
    assert added_bytes_per_row(call, 200, dtype, n_samples=300_000) <= quarter


def test_memory_is_flat_over_100_000_fits():
    code = """
        import ctypes
        import re
        import numpy as np
        import gmmfast

        # Or Linux may fill out a part of Python's heap to a huge page, even in an idle process.
        PR_SET_THP_DISABLE = 41
        assert ctypes.CDLL(None).prctl(PR_SET_THP_DISABLE, *map(ctypes.c_ulong, (1, 0, 0, 0))) == 0

        X = np.array([[0, 1], [1, 0], [1, 2], [8, 9], [9, 7], [9, 9.5]])
        quick = {"tol": 1e9, "reg_covar": 1e-3, "init_params": "kmeans", "random_state": 0}
        models = [
            gmmfast.GaussianMixture(2, **quick),
            gmmfast.BayesianGaussianMixture(2, **quick),
            gmmfast.KMeans(2, random_state=0),
            gmmfast.BayesianRidge(),
        ]

        def resident_after(n_fits):
            for i in range(n_fits):
                models[i % 4].fit(X, X[::-1, 0])
            with open("/proc/self/status") as status:
                return 1024 * int(re.search(r"VmRSS:\\s*(\\d+)", status.read())[1])

        before = resident_after(2000)
        print(resident_after(100_000) - before)
        """
    # The smallest allocation, leaked by each fit of just one estimator, would add 800 kB.
    assert int(run_code(code)) < 500_000
