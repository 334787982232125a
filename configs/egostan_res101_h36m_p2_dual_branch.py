"""The dual-branch baseline on Human3.6M, protocol 2."""

_base_ = ["./egostan_res101_h36m_p1_dual_branch.py"]

train_dataloader = val_dataloader = test_dataloader = dict(dataset=dict(protocol=2))
