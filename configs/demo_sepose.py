"""The demo's shift-equivariant model: a thin ResNet-18 on the rendered figure."""

_base_ = ["./sepose_res50_coco.py"]

codec = dict(type="GDPEHeatmap", input_size=(64, 64), heatmap_size=(16, 16), sigma=1, wrap=True)
model = dict(
    backbone=dict(
        depth=18,
        stem_channels=24,
        base_channels=24,
        num_stages=3,
        strides=(1, 2, 2),
        dilations=(1, 1, 1),
        out_indices=(2,),
        init_cfg=None,
    ),
    head=dict(
        in_channels=96, deconv_out_channels=(48, 48), deconv_kernel_sizes=(4, 4), decoder=codec
    ),
    train_cfg=dict(compute_acc=False),
    test_cfg=dict(flip_test=False),
)

train_cfg = dict(max_epochs=8)
optim_wrapper = dict(optimizer=dict(type="AdamW", lr=4e-3))
param_scheduler = [
    dict(type="OneCycleLR", eta_max=4e-3, pct_start=0.1, anneal_strategy="linear", by_epoch=False)
]
default_hooks = dict(
    checkpoint=dict(save_best=None),
    equivariance=dict(modes=["circular", "window"]),
    logger=dict(interval=100),
)

val_pipeline = _base_.val_pipeline
val_pipeline[-2].input_size = codec["input_size"]
# Without jitter, the stock model learns each joint's usual place, and looks unfairly bad.
jitter = dict(
    type="RandomBBoxTransform",
    shift_factor=0.15,
    shift_prob=1.0,
    scale_factor=(0.9, 1.1),
    rotate_prob=0,
)
load, box, crop, pack = val_pipeline
train_pipeline = [load, box, jitter, crop, dict(type="GenerateTarget", encoder=codec), pack]
train_dataloader = dict(
    batch_size=16, num_workers=0, persistent_workers=False, dataset=dict(pipeline=train_pipeline)
)
test_dataloader = dict(num_workers=0, dataset=dict(bbox_file=None, pipeline=val_pipeline))
test_evaluator = dict(_delete_=True, type="PCKAccuracy", thr=0.1)
val_cfg = val_dataloader = val_evaluator = None
