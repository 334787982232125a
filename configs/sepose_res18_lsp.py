"""A small shift-equivariant network on LSP-extended, sized for two CPU cores."""

_base_ = ["./_base_/sepose.py"]

import torch  # noqa: E402  (before `_base_`, it would make this a pure-Python config)

codec = dict(type="GDPEHeatmap", input_size=(128, 128), heatmap_size=(32, 32), sigma=1.5, wrap=True)
model = dict(
    # Freezing the first stage makes a step a quarter cheaper, and learns as fast.
    backbone=dict(
        depth=18, frozen_stages=1, init_cfg=dict(checkpoint="hf://timm/resnet18.a1_in1k")
    ),
    head=dict(in_channels=512, out_channels=14, deconv_out_channels=(96, 96, 96), decoder=codec),
    train_cfg=dict(compute_acc=False),
)

train_cfg = dict(max_epochs=12, val_interval=4)
optim_wrapper = dict(optimizer=dict(type="AdamW", lr=2e-3, weight_decay=0.05, fused=True))
param_scheduler = [
    dict(type="LinearLR", start_factor=0.02, end=100, by_epoch=False),
    dict(
        type="LinearLR",
        start_factor=1.0,
        end_factor=0.01,
        begin=4,
        end=12,
        convert_to_iter_based=True,
    ),
]
auto_scale_lr = dict(base_batch_size=16)
default_hooks = dict(checkpoint=dict(interval=1, max_keep_ckpts=2))

train_pipeline = [
    dict(type="LoadImage"),
    dict(type="GetBBoxCenterScale"),
    dict(type="RandomFlip", direction="horizontal"),
    dict(
        type="RandomBBoxTransform",
        shift_factor=0.06,
        shift_prob=1.0,
        scale_factor=(0.85, 1.15),
        rotate_factor=30,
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

dataset_type = "LSPDataset"
data_root = "data/lspet/"
workers = 4 if torch.cuda.is_available() else 0  # on a CPU, they would take the network's cores
train_dataloader = dict(
    batch_size=16,
    num_workers=workers,
    persistent_workers=False,
    drop_last=True,
    dataset=dict(type=dataset_type, data_root=data_root, photos=(1, -501), pipeline=train_pipeline),
)
val_dataloader = dict(
    num_workers=workers,
    dataset=dict(
        type=dataset_type,
        data_root=data_root,
        photos=(-500, -1),
        test_mode=True,
        pipeline=val_pipeline,
    ),
)
test_dataloader = val_dataloader
val_evaluator = dict(type="PCKAccuracy", thr=0.1)
test_evaluator = val_evaluator
