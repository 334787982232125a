"""The dual-branch baseline on Human3.6M, protocol 1."""

_base_ = ["./egostan_res101_h36m_p1.py", "./_base_/dual_branch.py"]

model = _base_.pop("dual_branch")
train_dataloader = val_dataloader = test_dataloader = dict(dataset=dict(length=1))
