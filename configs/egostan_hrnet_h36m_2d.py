"""HRNet-W32 with Ego-STAN's transformer, in 2D on Human3.6M."""

_base_ = ["./egostan_res101_h36m_p2.py"]

codec = dict(type="GDPEHeatmap", input_size=(256, 256), heatmap_size=(64, 64), sigma=2)
widths = (32, 64, 128, 256)
stages = {
    f"stage{n}": dict(
        num_modules=modules,
        num_branches=n,
        block="BASIC",
        num_blocks=(4,) * n,
        num_channels=widths[:n],
    )
    for n, modules in ((2, 1), (3, 4), (4, 3))
}
stages["stage1"] = dict(
    num_modules=1, num_branches=1, block="BOTTLENECK", num_blocks=(4,), num_channels=(64,)
)
weights = "https://download.openmmlab.com/mmpose/pretrain_models/hrnet_w32-36af842e.pth"
model = dict(
    backbone=dict(
        frame_encoder=dict(
            _delete_=True,
            type="HRNet",
            extra=stages,
            init_cfg=dict(type="Pretrained", checkpoint=weights),
        ),
        transformer=dict(channels=32, map_size=(64, 64), patch=4),  # as in the authors' code
    ),
    head=dict(
        in_channels=32,
        deconv_channels=None,
        sigmoid=False,
        decoder=codec,
        loss_2d=dict(reduction="mean"),
        lifter=None,
        loss_3d=None,
    ),
)

param_scheduler = [_base_.param_scheduler[0]]
default_hooks = dict(
    schedule=dict(iters_2d=0, patience=None), checkpoint=dict(save_best="PCK", rule="greater")
)

train_pipeline, val_pipeline = _base_.train_pipeline, _base_.val_pipeline
train_pipeline[1].input_size = val_pipeline[1].input_size = codec["input_size"]
train_pipeline[2].encoder = codec
train_dataloader = dict(dataset=dict(pipeline=train_pipeline))
val_dataloader = test_dataloader = dict(dataset=dict(interval=16, pipeline=val_pipeline))
val_evaluator = test_evaluator = dict(_delete_=True, type="CropPCK")
