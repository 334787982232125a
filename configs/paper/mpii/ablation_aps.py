"""APS-ResBlocks, without SSP or GDPE."""

_base_ = ["./ablation_aps_ssp.py"]

model = dict(head=dict(ssp="none"))
