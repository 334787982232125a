"""The thin Ego-STAN of `egostan paper`, on five small frames of the rendered figure.

`egostan.THIN_WEIGHTS` fits it, and knows only rendered data. It is the file
`fmt_22/weights.safetensors` of `egostan paper --variants fmt --seeds 22 --steps 2500 --no-grid`.
"""

_base_ = ["./egostan_demo.py"]

transformer = dict(width=64, heads=4, head_width=16)
model = dict(backbone=dict(length=5, transformer=transformer))

window = dict(length=5, skip=2)  # at 15 frames a second, these are the paper's 0.2 s apart
train_dataloader = val_dataloader = test_dataloader = dict(dataset=window)
