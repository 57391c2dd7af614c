"""The Gaussian mixture as an immutable distribution, however it was fitted."""
