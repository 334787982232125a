"""The appendix's FMT model and schedule, less what depends on the dataset.

The appendix stops after 7 validations without a gain, and does not say how often they come. We
follow the authors' code, which has ten an epoch, and cuts the rate tenfold after 5 without a gain.
No source settles three points, so we chose: the pose loss is on root-relative joints, Human3.6M
warms up for 100,000 samples, and Mo2Cap2's pre-training is ten epochs without augmentation.

Every config leaves out that code's mistakes. It pairs files by list position, counts unknown
actions twice, validates on test data, averages neighbouring positions in Avg and updates frozen
BatchNorm. On Mo2Cap2, it swaps left and right, leaves test images uncropped and scores the
unrescaled pose.

Downloading the ResNet-101 and HRNet weights is untested. To use a file, set
`model.backbone.frame_encoder.init_cfg.checkpoint`.
"""

_base_ = ["mmpose::_base_/default_runtime.py"]

custom_imports = dict(imports=["egostan"])
randomness = dict(seed=42)
find_unused_parameters = True  # each stage leaves part of the model out

codec = dict(type="GDPEHeatmap", input_size=(368, 368), heatmap_size=(47, 47), sigma=3)
model = dict(
    type="TopdownPoseEstimator",
    data_preprocessor=dict(type="WindowPreprocessor"),
    backbone=dict(
        type="EgoSTANBackbone",
        length=5,
        frame_encoder=dict(
            type="ResNet",
            depth=101,
            init_cfg=dict(type="Pretrained", checkpoint="hf://timm/resnet101.tv_in1k"),
        ),
        transformer=dict(type="SpatioTemporalTransformer", channels=2048, map_size=(12, 12)),
    ),
    head=dict(
        type="EgoSTANHead",
        in_channels=2048,
        decoder=codec,
        lifter=dict(type="DirectLifter"),
        loss_2d=dict(type="EgoHeatmapLoss"),
        loss_3d=dict(type="EgoPoseLoss"),
    ),
)

train_cfg = dict(max_epochs=10, val_interval=1)
optim_wrapper = dict(optimizer=dict(type="AdamW", lr=1e-4, weight_decay=0.01))
param_scheduler = [
    dict(type="LinearLR", start_factor=1e-5, end=100_000, by_epoch=False),
    dict(type="ReduceOnPlateauLR", monitor="MPJPE", rule="less", factor=0.1, patience=4),
]
auto_scale_lr = dict(base_batch_size=16)
default_hooks = dict(
    # 100,000 batches of 16. With any other batch, the warm-up is stretched to match.
    schedule=dict(type="EgoSTANScheduleHook", samples_2d=1_600_000, patience=7),
    checkpoint=dict(interval=1, max_keep_ckpts=2, save_best="MPJPE", rule="less"),
)

train_dataloader = dict(
    batch_size=16, num_workers=4, drop_last=True, sampler=dict(type="DefaultSampler", shuffle=True)
)
val_dataloader = dict(
    batch_size=16,
    num_workers=4,
    sampler=dict(type="DefaultSampler", shuffle=False, round_up=False),
    dataset=dict(test_mode=True),
)
test_dataloader = val_dataloader
val_evaluator = dict(type="EgoPoseError", details=False)
test_evaluator = dict(type="EgoPoseError")
