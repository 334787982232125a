"""Temporal TFM: a transformer over the dual-branch latents of five frames."""

_base_ = ["./egostan_res101_xregopose_dual_branch_l1.py"]

window = dict(length=5)
transformer = dict(type="SpatioTemporalTransformer", heads=1, mlp_width=40, **window)
model = dict(backbone=window, head=dict(lifter=dict(transformer=transformer)))
train_dataloader = val_dataloader = test_dataloader = dict(dataset=window)
_base_.train_dataloader.dataset.pipeline[1].all_frames = True
