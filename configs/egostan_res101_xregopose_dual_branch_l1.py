"""The dual-branch baseline with the ℓ1 loss."""

_base_ = ["./egostan_res101_xregopose_dual_branch.py"]

model = dict(head=dict(loss_3d=dict(norm="l1"), loss_reconstruction=dict(squared=False)))
