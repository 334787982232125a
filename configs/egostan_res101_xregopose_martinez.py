"""Martinez et al.: 2D coordinates, lifted by residual linear layers."""

_base_ = ["./egostan_res101_xregopose_direct.py"]

model = dict(head=dict(lifter=dict(type="MartinezLifter")))
