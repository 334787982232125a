"""Avg: no learned tokens; the frames' are averaged."""

_base_ = ["./egostan_res101_xregopose.py"]

model = dict(backbone=dict(transformer=dict(readout="avg")))
