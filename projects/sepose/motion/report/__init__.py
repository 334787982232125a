"""Findings as pages, tables and OpenSim files."""
