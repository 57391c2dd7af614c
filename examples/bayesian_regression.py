"""Predict the course of diabetes, with error bars, and check that the bars are honest.

The 442 patients are those of Efron, Hastie, Johnstone and Tibshirani, "Least Angle Regression"
(2004). The copy here ships with scikit-learn.
"""

import numpy as np
from sklearn.datasets import load_diabetes

from gmmfast import BayesianRidge


def main() -> None:
    diabetes = load_diabetes()
    X, new_X = np.split(diabetes.data, [300])
    y, new_y = np.split(diabetes.target, [300])

    model = BayesianRidge().fit(X, y)
    print(f"Noise has sd {model.alpha_**-0.5:.1f}, and weights have sd {model.lambda_**-0.5:.0f}.")
    print("\nfeature  weight      sd")
    deviations = np.sqrt(np.diag(model.sigma_))
    for name, weight, sd in zip(diabetes.feature_names, model.coef_, deviations, strict=True):
        print(f"{name:7}{weight:8.0f}{sd:8.0f}")

    means, deviations = model.predict(new_X, return_std=True)
    covered = np.mean(np.abs(new_y - means) < 1.96 * deviations)
    print(f"\nOn {len(new_y)} other patients, R2 is {model.score(new_X, new_y):.2f}", end=", ")
    print(f"and the 95% intervals hold {covered:.0%} of the outcomes.")

    streamed = BayesianRidge()
    for start in range(0, len(X), 50):
        streamed.partial_fit(X[start : start + 50], y[start : start + 50])
    difference = np.abs(streamed.coef_ - model.coef_).max()
    print(f"Fitted 50 patients at a time, the weights differ by at most {difference:.0e}.")


if __name__ == "__main__":
    main()
