"""Ego-STAN's graphs for `sepose export`."""

from egostan.deploy import steps  # noqa: F401
