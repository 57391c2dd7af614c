"""Write a model of your own and fit it with run_em: a Bernoulli mixture of handwritten digits.

The 8 x 8 images are E. Alpaydin's "Optical Recognition of Handwritten Digits" (1998). The copy here
ships with scikit-learn.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.datasets import load_digits

from gmmfast import run_em

Floats = NDArray[np.float64]


class Parameters(NamedTuple):
    weights: Floats  # (n_components,)
    ink: Floats  # (n_components, n_pixels): the chance that each pixel is on.


class BernoulliMixture:
    def e_step(self, X: Floats, params: Parameters) -> tuple[Floats, float]:
        log_joint = X @ np.log(params.ink).T + (1 - X) @ np.log1p(-params.ink).T
        log_joint += np.log(params.weights)
        log_density = np.logaddexp.reduce(log_joint, axis=1, keepdims=True)
        return np.exp(log_joint - log_density), float(log_density.sum())

    def m_step(self, X: Floats, responsibilities: Floats) -> Parameters:
        counts = responsibilities.sum(axis=0)
        # Clipping gives the best chances within these limits, so the likelihood still cannot fall.
        ink = np.clip(responsibilities.T @ X / counts[:, None], 1e-6, 1 - 1e-6)
        return Parameters(counts / len(X), ink)


def main() -> None:
    digits = load_digits()
    X = (digits.data >= 8).astype(np.float64)
    ink = np.random.default_rng(0).uniform(0.25, 0.75, (10, X.shape[1]))
    model = BernoulliMixture()
    result = run_em(model, X, Parameters(np.full(10, 0.1), ink), tol=1e-3)
    first, last = result.history[[0, -1]]
    print(
        f"In {result.n_iter} iterations the log-likelihood rose from {first:.0f} to {last:.0f}.\n"
    )

    shades = np.array(list(" .:+#"))[np.rint(4 * result.params.ink).astype(int)]
    for line in shades.reshape(10, 8, 8).swapaxes(0, 1):
        print(" ".join("".join(pixels) for pixels in line))

    # The fit never saw the labels, so they show how well it did.
    components = model.e_step(X, result.params)[0].argmax(axis=1)
    counts = [np.bincount(digits.target[components == k], minlength=10) for k in range(10)]
    print(" ".join(f"{c.argmax()}: {c.max() / c.sum():.0%}".center(8) for c in counts))


if __name__ == "__main__":
    main()
