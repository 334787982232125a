"""The starter model: the steady recipe, trained on for longer, in boxes of more varied sizes.

The shipped weights took under two hours on one core. Give each training `--amp --data-root DIR`:

    sepose train steady_res18_lsp
    sepose train starter
    python tools/pack_weights.py starter work_dirs/starter/epoch_10.pth
    sepose train starter --work-dir again --cfg-options load_from=starter randomness.seed=1
    python tools/pack_weights.py starter again/epoch_10.pth
"""

_base_ = ["./steady_res18_lsp.py"]

model = dict(backbone=dict(init_cfg=None))
_base_.train_dataloader.dataset.pipeline[3].scale_factor = (0.8, 1.3)

load_from = "work_dirs/steady_res18_lsp/epoch_5.pth"
train_cfg = dict(max_epochs=10, val_interval=2)
param_scheduler = [
    dict(type="LinearLR", start_factor=0.02, end=100, by_epoch=False),
    dict(
        type="LinearLR",
        start_factor=1.0,
        end_factor=0.01,
        begin=2,
        end=10,
        convert_to_iter_based=True,
    ),
]
