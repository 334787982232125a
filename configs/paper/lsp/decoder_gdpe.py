"""`ours.py`'s checkpoint under the paper's bilinear SSP, where the decoder affects circular EE."""

_base_ = ["./ours.py"]

model = dict(head=dict(ssp="bilinear"))
