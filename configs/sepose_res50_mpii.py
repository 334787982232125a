"""The paper's model on MPII, at 256×256."""

_base_ = ["./_base_/paper_recipe.py"]

model = dict(head=dict(out_channels=16))
default_hooks = dict(checkpoint=dict(save_best="PCK", rule="greater"))

dataset_type = "MpiiDataset"
data_root = "data/mpii/"
train_dataloader = dict(
    dataset=dict(
        type=dataset_type,
        data_root=data_root,
        ann_file="annotations/mpii_train.json",
        data_prefix=dict(img="images/"),
    )
)
val_dataloader = dict(
    dataset=dict(
        type=dataset_type,
        data_root=data_root,
        ann_file="annotations/mpii_val.json",
        headbox_file=data_root + "annotations/mpii_gt_val.mat",
        data_prefix=dict(img="images/"),
    )
)
test_dataloader = val_dataloader
val_evaluator = dict(type="MpiiPCKAccuracy")
test_evaluator = val_evaluator
