"""Plain NumPy geometry: the fisheye cameras, and aligning poses."""
