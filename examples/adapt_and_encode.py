"""MAP adaptation and Fisher vectors, each from one call of Mixture.statistics."""

import numpy as np
from numpy.typing import NDArray

import gmmfast

Array = NDArray[np.float64]


def adapted(background: gmmfast.Mixture, rows: Array, relevance: float = 16) -> gmmfast.Mixture:
    """Move each mean towards its rows. `relevance` is how many rows the old mean counts for."""
    seen = background.statistics(rows)
    trust = (seen.counts / (seen.counts + relevance))[:, None]
    means = trust * seen.means + (1 - trust) * background.means
    return gmmfast.Mixture(background.weights, means, background.covariances, "diag")


def fisher_vector(background: gmmfast.Mixture, rows: Array) -> Array:
    """Encode any number of rows as normalised gradients in the means and standard deviations."""
    seen = background.statistics(rows)
    counts, variances = seen.counts[:, None], background.covariances
    shifts = (seen.means - background.means) / np.sqrt(variances)
    by_mean = counts * shifts
    by_deviation = (seen.scatter / variances + counts * (shifts**2 - 1)) / np.sqrt(2)
    scale = len(rows) * np.sqrt(background.weights)[:, None]
    vector: Array = (np.stack([by_mean, by_deviation]) / scale).ravel()
    return vector


rng = np.random.default_rng(0)
sounds = 4 * rng.standard_normal((8, 6))
accents = 0.5 * rng.standard_normal((20, 8, 6))


def speech(speaker: int, n_frames: int = 300) -> Array:
    """Frames around sounds that everyone shares, and each speaker shifts a little."""
    centres = (sounds + accents[speaker])[rng.integers(8, size=n_frames)]
    frames: Array = centres + rng.standard_normal(centres.shape)
    return frames


crowd = np.vstack([speech(speaker) for speaker in range(2, 20)])
background = gmmfast.GaussianMixture(8, covariance_type="diag", random_state=0).fit(crowd).mixture_

enrolment = speech(0)
model, code = adapted(background, enrolment), fisher_vector(background, enrolment)
for who, frames in {"same speaker": speech(0), "other speaker": speech(1)}.items():
    gain = np.mean(model.logpdf(frames) - background.logpdf(frames))
    distance = np.linalg.norm(fisher_vector(background, frames) - code)
    print(f"{who}: log-likelihood ratio {gain:+.2f}, Fisher distance {distance:.2f}")
