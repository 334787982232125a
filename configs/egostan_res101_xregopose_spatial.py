"""Spatial-only: feature map tokens on one frame."""

_base_ = ["./egostan_res101_xregopose.py"]

model = dict(backbone=dict(length=1))
train_dataloader = val_dataloader = test_dataloader = dict(dataset=dict(length=1))
