"""How good, and how quick, the default mixture fit is beside scikit-learn's."""
