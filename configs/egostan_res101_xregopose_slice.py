"""Slice: no learned tokens; the last frame's are kept."""

_base_ = ["./egostan_res101_xregopose.py"]

model = dict(backbone=dict(transformer=dict(readout="slice")))
