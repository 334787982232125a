"""Ego-STAN with feature map tokens on xR-EgoPose, as the appendix describes it."""

_base_ = ["./_base_/egostan.py"]

model = dict(head=dict(num_joints=16, joints_without_heatmap=[0]))  # Head is rigid to the camera
default_hooks = dict(schedule=dict(validations_per_epoch=10))

crop = dict(type="CropFrames", input_size=(368, 368), frame_size=(1280, 800), columns=(180, 1120))
train_pipeline = [
    crop,
    dict(type="GenerateFrameTargets", encoder=_base_.codec),
    dict(type="PackWindowInputs"),
]
val_pipeline = [crop, dict(type="PackWindowInputs")]

data = dict(type="XREgoPoseDataset", data_root="data/xregopose/", length=5, skip=5)
train_dataloader = dict(dataset=dict(**data, split="TrainSet", pipeline=train_pipeline))
val_dataloader = dict(dataset=dict(**data, split="ValSet", pipeline=val_pipeline))
test_dataloader = dict(dataset=dict(**data, split="TestSet", pipeline=val_pipeline))
