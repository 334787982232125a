"""Ego-STAN on Mo2Cap2: image to 2D, and then 2D to 3D with the first part frozen.

Its training images are stills, so a window is one frame. We assume `channel_order='rgb'` and
`x_offset=32`, and `egostan check` shows whether those are right.
"""

_base_ = ["./_base_/egostan.py"]

pretrained = "work_dirs/egostan_res101_mo2cap2_pretrain/epoch_10.pth"
model = dict(
    backbone=dict(
        length=1,
        frame_encoder=dict(init_cfg=dict(checkpoint=pretrained, prefix="backbone.frame_encoder.")),
    ),
    head=dict(num_joints=15),
)

train_cfg = dict(_delete_=True, by_epoch=False, max_iters=120_000, val_interval=5000)
optim_wrapper = dict(
    constructor="SlowEncoderConstructor", paramwise_cfg=dict(share=0.86, lr_mult=1 / 50)
)
param_scheduler = [dict(type="LinearLR", start_factor=1e-3, end=1000, by_epoch=False)]
default_hooks = dict(
    schedule=dict(iters_2d=50_000, freeze_2d=True, patience=None),
    checkpoint=dict(by_epoch=False, interval=5000),
)
log_processor = dict(by_epoch=False)

still = dict(type="CropFrames", input_size=(368, 368), frame_size=(256, 256))
frame = dict(type="CropFrames", input_size=(368, 368), frame_size=(1280, 1024), columns=(128, 1152))
pack = dict(type="PackWindowInputs")
train_pipeline = [still, dict(type="GenerateFrameTargets", encoder=_base_.codec), pack]

data_root = "data/mo2cap2/"
stills = dict(type="Mo2Cap2Dataset", data_root=data_root)
train_dataloader = dict(
    sampler=dict(type="InfiniteSampler"),
    dataset=dict(**stills, chunks=(0, -2), pipeline=train_pipeline),
)
val_dataloader = dict(dataset=dict(**stills, chunks=(-2, None), pipeline=[still, pack]))
test_dataloader = dict(
    dataset=dict(type="Mo2Cap2TestDataset", data_root=data_root, pipeline=[frame, pack])
)
test_evaluator = dict(protocols=["MPJPE", "PA-MPJPE", "bone-MPJPE"])
