"""The paper's input size, augmentation and schedule."""

_base_ = ["./sepose.py"]

codec = dict(type="GDPEHeatmap", input_size=(256, 256), heatmap_size=(64, 64), sigma=2, wrap=True)
model = dict(head=dict(decoder=codec))

train_cfg = dict(max_epochs=200, val_interval=10)
optim_wrapper = dict(optimizer=dict(type="Adam", lr=1e-3))
param_scheduler = [dict(type="MultiStepLR", milestones=[140, 180, 190], gamma=0.1)]
auto_scale_lr = dict(base_batch_size=64)
default_hooks = dict(logger=dict(interval=5))  # a step takes many seconds on a CPU

train_pipeline = [
    dict(type="LoadImage"),
    dict(type="GetBBoxCenterScale"),
    dict(type="RandomFlip", direction="horizontal"),
    dict(
        type="RandomBBoxTransform",
        shift_prob=0,
        scale_factor=(0.75, 1.25),
        rotate_factor=30,
        rotate_prob=1.0,
    ),
    dict(type="TopdownAffine", input_size=codec["input_size"]),
    dict(type="GenerateTarget", encoder=codec),
    dict(type="PackPoseInputs"),
]
val_pipeline = [
    dict(type="LoadImage"),
    dict(type="GetBBoxCenterScale"),
    dict(type="TopdownAffine", input_size=codec["input_size"]),
    dict(type="PackPoseInputs"),
]
train_dataloader = dict(dataset=dict(pipeline=train_pipeline))
val_dataloader = dict(dataset=dict(test_mode=True, pipeline=val_pipeline))
test_dataloader = val_dataloader
