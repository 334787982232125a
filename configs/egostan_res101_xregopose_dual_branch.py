"""The dual-branch baseline of Tome et al."""

_base_ = ["./egostan_res101_xregopose_spatial.py", "./_base_/dual_branch.py"]

model = _base_.pop("dual_branch")
