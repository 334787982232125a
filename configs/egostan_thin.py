"""The thin Ego-STAN of `egostan paper`, on five small frames of the rendered figure."""

_base_ = ["./egostan_demo.py"]

model = dict(
    backbone=dict(length=5, transformer=dict(width=64, heads=4, head_width=16)),
)

window = dict(length=5, skip=2)  # at 15 frames a second, these are the paper's 0.2 s apart
train_dataloader = val_dataloader = test_dataloader = dict(dataset=window)
