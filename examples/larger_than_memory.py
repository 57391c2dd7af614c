"""Fit a mixture to files that are never in memory together: exactly, and in a single pass."""

import tempfile
from pathlib import Path

import numpy as np

from gmmfast import Chunks, GaussianMixture, Mixture


def main() -> None:
    truth = Mixture([0.5, 0.3, 0.2], [[0, 0], [4, 1], [7, -3]], [1.0, 0.5, 2.0], "spherical")
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder) / f"day{day}.npy" for day in range(20)]
        for day, path in enumerate(paths):
            np.save(path, truth.sample(10_000, random_state=day)[0])

        # The function is called again for each pass, so only one file is loaded at a time.
        chunks = Chunks(lambda: map(np.load, paths))
        exact = GaussianMixture(3, order="mean", random_state=0).fit(chunks)

        # For data that can be read only once.
        online = GaussianMixture(3, order="mean", random_state=0)
        for path in paths:
            online.partial_fit(np.load(path))

        print(f"true weights {truth.weights}")
        for name, model in (("fit", exact), ("partial_fit", online)):
            print(f"{name:12} {model.weights_.round(3)}, log-likelihood {model.score(chunks):.4f}")


if __name__ == "__main__":
    main()
