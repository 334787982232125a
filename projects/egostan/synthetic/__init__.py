"""The rendered figure, seen through the real cameras and stored in the real layouts."""
