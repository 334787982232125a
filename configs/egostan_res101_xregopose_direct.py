"""Direct 3D regression: no transformer."""

_base_ = ["./egostan_res101_xregopose_spatial.py"]

model = dict(backbone=dict(transformer=None))
