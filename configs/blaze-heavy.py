"""The default model: BlazePose in its "heavy" size, with five times the arithmetic of `blaze`."""

_base_ = ["./blaze.py"]

load_from = "blaze-heavy"

model = dict(
    backbone=dict(size="heavy"),
    head=dict(
        size="heavy",
        in_channels=(32, 56, 160, 1632),
        second_leg=(0.07, 0.12),
        calibration=(1.0, 4.2, 6.0),
    ),
    test_cfg=dict(flip_test=False),  # it would double the time, for little
)
