"""ViTPose-B without flip test."""

_base_ = ["./vitpose_flip.py"]

model = dict(test_cfg=dict(flip_test=False))
