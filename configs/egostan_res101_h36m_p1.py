"""Ego-STAN on Human3.6M, protocol 1: tested on S9 and S11, unaligned."""

_base_ = ["./_base_/egostan.py"]

model = dict(head=dict(num_joints=17))

# Every 16th frame makes about 6,000 iterations an epoch, too few for a warm-up of 100,000.
_base_.param_scheduler[0].end = 6250
default_hooks = dict(schedule=dict(samples_2d=100_000, validations_per_epoch=10))

crop = [
    dict(type="GetBBoxCenterScale", padding=1.0),
    dict(type="TopdownAffine", input_size=(368, 368)),
]
train_pipeline = [
    *crop,
    dict(type="GenerateFrameTargets", encoder=_base_.codec),
    dict(type="PackWindowInputs"),
]
val_pipeline = [*crop, dict(type="PackWindowInputs")]

data = dict(type="H36MSequenceDataset", data_root="data/h36m/", protocol=1, length=5, skip=5)
train_dataloader = dict(dataset=dict(**data, split="train", interval=16, pipeline=train_pipeline))
val_dataloader = dict(dataset=dict(**data, split="val", interval=16, pipeline=val_pipeline))
test_dataloader = dict(dataset=dict(**data, split="test", pipeline=val_pipeline))
