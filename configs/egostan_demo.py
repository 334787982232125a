"""The demo's model: a thin Ego-STAN on three small frames of the rendered figure."""

_base_ = ["./egostan_res101_xregopose.py"]

codec = dict(type="GDPEHeatmap", input_size=(64, 64), heatmap_size=(15, 15), sigma=1)
model = dict(
    backbone=dict(
        length=3,
        frame_encoder=dict(
            depth=18,
            stem_channels=16,
            base_channels=16,
            num_stages=3,
            strides=(1, 2, 2),
            dilations=(1, 1, 1),
            out_indices=(2,),
            init_cfg=None,
        ),
        transformer=dict(
            channels=64,
            map_size=(4, 4),
            width=96,
            depth=2,
            heads=8,
            head_width=12,
            mlp_width=128,
            dropout=0.0,
        ),
    ),
    head=dict(
        in_channels=64,
        deconv_channels=64,
        decoder=codec,
        heatmap_bias=-4.0,
        lifter=dict(channels=(32, 64, 64), widths=(256, 128)),
    ),
)

train_cfg = dict(_delete_=True, by_epoch=False, max_iters=4000, val_interval=500)
optim_wrapper = dict(optimizer=dict(lr=3e-3, fused=True))
param_scheduler = [
    dict(type="OneCycleLR", eta_max=3e-3, pct_start=0.1, anneal_strategy="linear", by_epoch=False)
]
default_hooks = dict(
    schedule=dict(iters_2d=1333),  # a third, so that the lifter starts on trained heatmaps
    logger=dict(interval=100),
    checkpoint=dict(by_epoch=False, interval=500),
)
log_processor = dict(by_epoch=False)

train_pipeline, val_pipeline = _base_.train_pipeline, _base_.val_pipeline
train_pipeline[0].input_size = val_pipeline[0].input_size = codec["input_size"]
train_pipeline[1].encoder = codec
window = dict(length=3, skip=0)
train_dataloader = dict(
    num_workers=0,
    sampler=dict(type="InfiniteSampler"),
    dataset=dict(**window, pipeline=train_pipeline),
)
val_dataloader = test_dataloader = dict(
    num_workers=0, dataset=dict(**window, pipeline=val_pipeline)
)
