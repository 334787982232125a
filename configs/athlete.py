"""BlazePose's heatmap branch, fine-tuned by `athlete_recipe`.

Inherit from this to go on from its weights. It trains and tests on LSP, unless you say otherwise.
"""

_base_ = ["./_base_/sepose.py"]

load_from = "athlete"
framed_by_pose = True  # on video, its last pose frames the next crop
min_score = 0.2
crop_kernel = "linear"  # as accurate there as Lanczos's, in four fifths of the time

codec = dict(
    type="ChanceHeatmap",
    input_size=(256, 256),
    heatmap_size=(64, 64),
    sigma=1.5,
    smoothing=2.5,
    calibration=(1.28, 1.03),  # fitted on validation photos, as benchmarks/photos.py does
)
model = dict(
    data_preprocessor=dict(mean=[0, 0, 0], std=[255, 255, 255]),
    backbone=dict(_delete_=True, type="BlazeNet", frozen_stages=1, frozen_depthwise=True),
    # The published weights, which are mixed into ours, never learnt that a joint can be absent.
    head=dict(_delete_=True, type="BlazeHead", out_channels=23, decoder=codec, absent_logit=2),
)

# It forgets quickly at a higher rate.
optim_wrapper = dict(
    optimizer=dict(type="AdamW", lr=6e-5, weight_decay=0, fused=True),
    clip_grad=dict(max_norm=10),
    paramwise_cfg=dict(custom_keys={"head.classifier": dict(lr_mult=5)}),
)
param_scheduler = [dict(type="LinearLR", start_factor=0.02, end=50, by_epoch=False)]
train_cfg = dict(max_epochs=2, val_interval=1)
auto_scale_lr = dict(base_batch_size=16)
default_hooks = dict(checkpoint=dict(interval=1))

train_pipeline = [
    dict(type="LoadImage"),
    dict(type="RandomFlip", direction="horizontal"),
    dict(type="RandomCutOff"),
    dict(type="RandomFraming"),
    dict(type="TopdownAffine", input_size=codec["input_size"]),  # linear, as on video
    dict(type="RandomOcclusion"),
    dict(type="RandomBlur"),
    dict(type="GenerateTarget", encoder=codec),
    dict(type="PackPoseInputs"),
]
val_pipeline = [
    dict(type="LoadImage"),
    dict(type="GetBBoxCenterScale"),
    dict(type="SmoothTopdownAffine", input_size=codec["input_size"]),
    dict(type="PackPoseInputs"),
]

dataset_type = "AthleteDataset"
data_root = "data/lspet/"
train_dataloader = dict(
    batch_size=16,
    num_workers=0,
    persistent_workers=False,
    drop_last=True,
    dataset=dict(
        type=dataset_type,
        datasets=[dict(type="LSPDataset", data_root=data_root, photos=(1, -501))],
        pipeline=train_pipeline,
    ),
)
val_dataloader = dict(
    batch_size=8,
    num_workers=0,
    dataset=dict(
        type=dataset_type,
        datasets=[dict(type="LSPDataset", data_root=data_root, photos=(-500, -1))],
        test_mode=True,
        pipeline=val_pipeline,
    ),
)
test_dataloader = val_dataloader
val_evaluator = dict(type="PCKAccuracy", thr=0.1)
test_evaluator = val_evaluator
