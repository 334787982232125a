"""HRNet-W32 alone, in 2D on Human3.6M."""

_base_ = ["./egostan_hrnet_h36m_2d.py"]

model = dict(backbone=dict(length=1, transformer=None))
train_dataloader = val_dataloader = test_dataloader = dict(dataset=dict(length=1))
