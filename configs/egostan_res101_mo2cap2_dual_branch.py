"""The dual-branch baseline on Mo2Cap2."""

_base_ = ["./egostan_res101_mo2cap2.py"]

model = dict(
    backbone=dict(length=1, transformer=None),
    head=dict(
        lifter=dict(type="DualBranchLifter"),
        loss_3d=dict(norm="l2"),
        loss_reconstruction=dict(type="HeatmapReconstructionLoss"),
    ),
)
