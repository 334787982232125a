"""Plain APS on an asymmetric U-Net, whose encoder is the others' ResNet."""

_base_ = ["./simple.py"]

model = dict(
    backbone=dict(type="APSResNet", out_indices=(0, 1, 2, 3)),
    head=dict(type="APSUNetHead", skip_channels=(256, 512, 1024)),
)
