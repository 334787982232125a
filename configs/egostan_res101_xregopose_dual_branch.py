"""The dual-branch baseline of Tome et al."""

_base_ = ["./egostan_res101_xregopose_spatial.py"]

model = dict(
    backbone=dict(length=1, transformer=None),
    head=dict(
        lifter=dict(type="DualBranchLifter"),
        loss_3d=dict(norm="l2"),
        loss_reconstruction=dict(type="HeatmapReconstructionLoss"),
    ),
)
