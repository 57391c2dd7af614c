"""What every model shares: checks of input and arguments, and scikit-learn's protocols."""
