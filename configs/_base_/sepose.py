"""What every shift-equivariant config shares."""

_base_ = ["mmpose::_base_/default_runtime.py"]

custom_imports = dict(imports=["sepose"])
randomness = dict(seed=42)
default_hooks = dict(equivariance=dict(type="EquivarianceHook"))

model = dict(
    type="TopdownPoseEstimator",
    data_preprocessor=dict(
        type="PoseDataPreprocessor",
        mean=[123.675, 116.28, 103.53],
        std=[58.395, 57.12, 57.375],
        bgr_to_rgb=True,
    ),
    backbone=dict(
        type="APSResNet",
        depth=50,
        init_cfg=dict(type="Pretrained", checkpoint="hf://timm/resnet50.a1_in1k"),
    ),
    head=dict(
        type="SSPHead",
        in_channels=2048,
        loss=dict(type="KeypointMSELoss", use_target_weight=True),
    ),
    test_cfg=dict(flip_test=True),
)

data_mode = "topdown"
train_dataloader = dict(
    batch_size=64,
    num_workers=2,
    persistent_workers=True,
    sampler=dict(type="DefaultSampler", shuffle=True),
)
val_dataloader = dict(
    batch_size=32,
    num_workers=2,
    sampler=dict(type="DefaultSampler", shuffle=False, round_up=False),
)
test_dataloader = val_dataloader
