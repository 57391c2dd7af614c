"""Writes one saved file of each kind, with its predictions, for later releases to open.

    python tests/saved/make.py tests/saved/<release>

A released folder is never written again: if its files stop loading, the library is what to mend.
"""

import pickle
import sys
from pathlib import Path

import numpy as np

import gmmfast


def gaussian():
    return gmmfast.GaussianMixture(2, random_state=0)


KINDS = {
    "GaussianMixture": lambda X: gaussian().fit(X),
    "BayesianGaussianMixture": lambda X: gmmfast.BayesianGaussianMixture(2, random_state=0).fit(X),
    "KMeans": lambda X: gmmfast.KMeans(2, random_state=0).fit(X),
    "BayesianRidge": lambda X: gmmfast.BayesianRidge().fit(X, X[:, 0] + np.sin(5 * X[:, 1])),
    "Mixture": lambda X: gaussian().fit(X).mixture_,
    "Batch": lambda X: gmmfast.fit_batch(gaussian(), [X, -X]),
    "Selection": lambda X: gmmfast.select(X, [1, 2], "diag", random_state=0),
    "Selections": lambda X: gmmfast.select_batch([X, -X], [1, 2], "diag", random_state=0),
    "KMeans-online": lambda X: gmmfast.KMeans(2, random_state=0).partial_fit(X),
    "QuantizedImage": lambda X: gmmfast.quantize(X, 4, random_state=0),
}


def predictions(model, X):
    if isinstance(model, gmmfast.Mixture):
        return model.logpdf(X)
    if isinstance(model, gmmfast.KMeans):
        return model.transform(X)
    if isinstance(model, gmmfast.BayesianRidge):
        return np.array(model.predict(X, return_std=True))
    if isinstance(model, gmmfast.Batch):
        return np.array([*model.score_samples([X, X]), model[1].score_samples(X)])
    if isinstance(model, gmmfast.QuantizedImage):
        return model.reconstruct()
    if isinstance(model, gmmfast.Selections):
        return predictions(model[1], X)
    if isinstance(model, gmmfast.Selection):
        return np.append(model.best_.score_samples(X), model.table_["bic"])
    return model.score_samples(X)


def main(folder):
    folder.mkdir()
    X = np.random.default_rng(0).standard_normal((40, 2)) + np.repeat([[0, 0], [6, 3]], 20, axis=0)
    models = {kind: make(X) for kind, make in KINDS.items()}
    for kind, model in models.items():
        (folder / f"{kind}.pickle").write_bytes(pickle.dumps(model, protocol=4))
    models["Mixture"].save(folder / "Mixture.npz")
    np.savez(folder / "expected.npz", X=X, **{k: predictions(m, X) for k, m in models.items()})


if __name__ == "__main__":
    main(Path(sys.argv[1]))
