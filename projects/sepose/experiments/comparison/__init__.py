"""Accuracy and EE of several models on the same people, as JSON and as a page."""
