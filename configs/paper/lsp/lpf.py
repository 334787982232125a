"""SimpleBaseline with blur pooling."""

_base_ = ["./simple.py"]

model = dict(backbone=dict(type="BlurResNet"))
