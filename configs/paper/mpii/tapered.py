"""The paper's method, with its phases chosen from the crop's middle, to follow real shifts."""

_base_ = ["./ours.py"]

model = dict(backbone=dict(taper=True))
