"""Google's BlazePose, in its "heavy" size, which has five times the arithmetic of `blaze`."""

_base_ = ["./blaze.py"]

load_from = "blaze-heavy"

model = dict(backbone=dict(size="heavy"), head=dict(size="heavy", in_channels=(32, 56, 160, 1632)))
