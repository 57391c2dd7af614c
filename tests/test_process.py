"""Living in someone else's process: threads, forks and interrupts."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import HAS_PROC, assert_same_bits, overlapping, run_code

ESTIMATORS = {
    "mixture": "gmmfast.GaussianMixture(4, init_params='kmeans', tol=1e-3, reg_covar=1e-6)",
    "kmeans": "gmmfast.KMeans(4)",
}


@pytest.fixture(params=ESTIMATORS)
def run_with_model(request):
    """Runs code in a new interpreter that has an unfitted `model` and enough `X` for threads."""

    def run(code, **environment):
        preamble = f"""
        import os, signal, threading
        import numpy as np
        import gmmfast
        X = np.random.default_rng(0).standard_normal((50_000, 5))
        model = {ESTIMATORS[request.param]}.set_params(random_state=0)
        """
        return run_code(preamble + code, **environment)

    return run


@pytest.mark.skipif(not HAS_PROC, reason="counts threads in /proc")
def test_asked_for_threads_really_start(run_with_model):
    code = """
        before = len(os.listdir("/proc/self/task"))
        for n_threads in (1, 2, 3, 8):
            model.set_params(n_threads=n_threads).fit(X)
            print(1 + len(os.listdir("/proc/self/task")) - before)
        """
    assert run_with_model(code).split() == ["1", "2", "3", "8"]


@pytest.mark.skipif(not HAS_PROC, reason="counts threads in /proc")
@pytest.mark.parametrize(
    "limit",
    [
        "import threadpoolctl; threadpoolctl.threadpool_limits(1, user_api='openmp')",
        "os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])",
    ],
    ids=["threadpoolctl", "affinity"],
)
def test_default_threads_obey_a_limit(run_with_model, limit):
    code = f"""
        {limit}
        before = len(os.listdir("/proc/self/task"))
        model.fit(X).predict(X)
        print(len(os.listdir("/proc/self/task")) - before)
        """
    assert run_with_model(code) == "0"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_fit_then_fork_then_fit(run_with_model):
    code = """
        import warnings
        warnings.filterwarnings("ignore", "This process.*is multi-threaded")
        expected = model.set_params(n_threads=2).fit(X).score(X)
        child = os.fork()
        if child == 0:
            signal.alarm(60)  # A hung child must not outlive the test.
            os._exit(0 if model.fit(X).score(X) == expected else 1)
        print(os.waitpid(child, 0)[1], model.fit(X).score(X) == expected)
        """
    assert run_with_model(code) == "0 True"


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
@pytest.mark.parametrize("n_threads", [1, 2])
def test_ctrl_c_stops_an_endless_fit_and_changes_nothing(run_with_model, n_threads):
    # The timer is a Python thread, so it fires only if the fit has let go of the GIL.
    code = f"""
        signal.signal(signal.SIGINT, signal.default_int_handler)
        before = model.fit(X[:1000]).score(X)
        model.set_params(tol=0, max_iter=10**12, n_init=10**6, n_threads={n_threads})
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            model.fit(X)
        except KeyboardInterrupt:
            print("interrupted", model.score(X) == before)
        """
    assert run_with_model(code) == "interrupted True"


def test_fits_in_several_python_threads_do_not_interfere(make):
    datasets = [overlapping(5000, n_features, 3) for n_features in range(1, 13)]
    with ThreadPoolExecutor(4) as pool:
        models = list(pool.map(lambda X: make(3).fit(X), datasets))
    for model, X in zip(models, datasets, strict=True):
        assert_same_bits(model, make(3).fit(X))


def test_subnormals_still_work_after_a_fit(make, X):
    # The core flushes them to zero while it runs, which is a setting of the whole thread.
    make(3).fit(X).score(X)
    smallest_normal = float.fromhex("0x1p-1022")
    assert smallest_normal / 2 * 2 == smallest_normal
