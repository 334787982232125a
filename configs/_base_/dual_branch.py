"""What turns an Ego-STAN model into the dual-branch baseline of Tome et al.

Two bases may not both set `model`, so a child takes this with `_base_.pop("dual_branch")`.
"""

dual_branch = dict(
    backbone=dict(length=1, transformer=None),
    head=dict(
        lifter=dict(type="DualBranchLifter"),
        loss_3d=dict(norm="l2"),
        loss_reconstruction=dict(type="HeatmapReconstructionLoss"),
    ),
)
