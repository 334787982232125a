"""The tables of the shift-equivariance paper."""
