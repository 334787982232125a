"""APS-ResBlocks and GDPE, without SSP."""

_base_ = ["./ours.py"]

model = dict(head=dict(ssp="none"))
