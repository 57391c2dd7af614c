"""Find the three species of iris from their measurements alone.

The 150 flowers were measured by Edgar Anderson and published by R. A. Fisher in "The use of
multiple measurements in taxonomic problems" (1936). The copy here ships with scikit-learn.
"""

import numpy as np
from sklearn.datasets import load_iris

from gmmfast import GaussianMixture


def main() -> None:
    iris = load_iris()
    model = GaussianMixture(n_components=3, order="mean", random_state=0).fit(iris.data)
    print(f"Fitted {len(iris.data)} flowers; mean log-likelihood {model.score(iris.data):.3f}.\n")

    # The fit never saw the species, so they show how well it did.
    components = model.predict(iris.data)
    print("component  weight  petal length" + "".join(f"{name:>12}" for name in iris.target_names))
    for k, (weight, mean) in enumerate(zip(model.weights_, model.means_, strict=True)):
        counts = np.bincount(iris.target[components == k], minlength=3)
        print(f"{k:9}  {weight:6.2f}  {mean[2]:9.1f} cm" + "".join(f"{n:12}" for n in counts))

    flower = [6.1, 2.9, 4.8, 1.6]
    probabilities = ", ".join(f"{p:.0%}" for p in model.predict_proba([flower])[0])
    print(f"\nA new flower measuring {flower} cm belongs to them with chances {probabilities}.")


if __name__ == "__main__":
    main()
