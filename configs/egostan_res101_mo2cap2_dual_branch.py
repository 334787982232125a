"""The dual-branch baseline on Mo2Cap2."""

_base_ = ["./egostan_res101_mo2cap2.py", "./_base_/dual_branch.py"]

model = _base_.pop("dual_branch")
