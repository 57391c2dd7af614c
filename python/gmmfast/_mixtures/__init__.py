"""The two mixture estimators, and the scoring and fitting that they share."""
