"""Mo2Cap2's first step: image to 2D on MPII and LSP. Only its ResNet is carried over.

Its `--data-root` holds the folders `mpii` and `lspet`.
"""

_base_ = ["./_base_/egostan.py"]

model = dict(backbone=dict(length=1), head=dict(num_joints=14, lifter=None, loss_3d=None))

param_scheduler = [dict(type="LinearLR", start_factor=1e-3, end=1000, by_epoch=False)]
default_hooks = dict(
    schedule=dict(iters_2d=0, patience=None), checkpoint=dict(save_best="PCK", rule="greater")
)

val_pipeline = [
    dict(type="LoadImage"),
    dict(type="GetBBoxCenterScale"),
    dict(type="TopdownAffine", input_size=(368, 368)),
    dict(type="PackPoseInputs"),
]
train_pipeline = [
    *val_pipeline[:-1],
    dict(type="GenerateTarget", encoder=_base_.codec),
    val_pipeline[-1],
]

mpii_in_lsp_order = (0, 1, 2, 3, 4, 5, 10, 11, 12, 13, 14, 15, 8, 9)
mpii = dict(
    type="MpiiDataset",
    data_root="data/mpii/",
    ann_file="annotations/mpii_train.json",
    data_prefix=dict(img="images/"),
    pipeline=[
        dict(
            type="KeypointConverter",
            num_keypoints=14,
            mapping=[(source, target) for target, source in enumerate(mpii_in_lsp_order)],
        )
    ],
)
lsp = dict(type="LSPDataset", data_root="data/lspet/")
train_dataloader = dict(
    dataset=dict(
        type="LSPCombinedDataset",
        datasets=[dict(**lsp, photos=(1, -501)), mpii],
        pipeline=train_pipeline,
    )
)
val_dataloader = test_dataloader = dict(
    dataset=dict(**lsp, photos=(-500, -1), pipeline=val_pipeline)
)
val_evaluator = test_evaluator = dict(_delete_=True, type="PCKAccuracy", thr=0.1)
