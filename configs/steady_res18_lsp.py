"""A small network on LSP-extended that is trained to be steady, sized for two CPU cores.

It has no consistency loss between jittered crops: in short runs, one cost accuracy for little gain.
"""

_base_ = ["./sepose_res18_lsp.py"]

codec = dict(type="CentroidHeatmap", input_size=(128, 128), heatmap_size=(32, 32), sigma=1.5)
_base_.codec = _base_.train_dataloader.dataset.pipeline[-2].encoder = codec
_base_.model.head = dict(
    type="SteadyHead",
    in_channels=(128, 256, 512),
    channels=(96, 128, 128),
    out_channels=14,
    decoder=codec,
)
model = dict(
    backbone=dict(type="SteadyResNet", out_indices=(1, 2, 3)), test_cfg=dict(flip_test=False)
)

_base_.train_dataloader.dataset.pipeline[-3].type = "SmoothTopdownAffine"
_base_.val_dataloader.dataset.pipeline[-2].type = "SmoothTopdownAffine"
_base_.test_dataloader.dataset.pipeline[-2].type = "SmoothTopdownAffine"

# As many crops as the baselines in paper/lsp see.
train_cfg = dict(max_epochs=5, val_interval=1)
param_scheduler = [
    dict(type="LinearLR", start_factor=0.02, end=100, by_epoch=False),
    dict(
        type="LinearLR",
        start_factor=1.0,
        end_factor=0.01,
        begin=4,
        end=5,
        convert_to_iter_based=True,
    ),
]
