"""APS-ResBlocks and SSP, without GDPE."""

_base_ = ["./simple.py"]

model = dict(backbone=dict(type="APSResNet"), head=dict(type="SSPHead"))
