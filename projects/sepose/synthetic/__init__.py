"""A rendered, articulated figure with exact labels, for the demos and the tests."""
