"""The dual-branch baseline on Human3.6M, protocol 1."""

_base_ = ["./egostan_res101_h36m_p1.py"]

model = dict(
    backbone=dict(length=1, transformer=None),
    head=dict(
        lifter=dict(type="DualBranchLifter"),
        loss_3d=dict(norm="l2"),
        loss_reconstruction=dict(type="HeatmapReconstructionLoss"),
    ),
)
train_dataloader = val_dataloader = test_dataloader = dict(dataset=dict(length=1))
