"""Ego-STAN on Human3.6M, protocol 2: S9 joins the training, and S11 is scored by PA-MPJPE."""

_base_ = ["./egostan_res101_h36m_p1.py"]

train_dataloader = val_dataloader = test_dataloader = dict(dataset=dict(protocol=2))
