"""The files that a prediction leaves, and those made from them."""
