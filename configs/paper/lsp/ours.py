"""The paper's method. Like every model here, it is fine-tuned from `common.py`'s checkpoint."""

_base_ = ["../../sepose_res18_lsp.py"]

# Unless 3σ is whole, the baselines' MSRAHeatmap misplaces peaks near the top and left edges.
codec = {**_base_.codec, "sigma": 5 / 3}
_base_.train_dataloader.dataset.pipeline[-2].encoder = codec
model = dict(backbone=dict(init_cfg=None), head=dict(decoder=codec), test_cfg=dict(flip_test=False))

load_from = "work_dirs/paper/lsp/common/epoch_4.pth"
train_cfg = dict(max_epochs=1)
optim_wrapper = dict(optimizer=dict(lr=1e-3))
param_scheduler = [
    dict(type="LinearLR", start_factor=0.02, end=50, by_epoch=False),
    dict(type="LinearLR", start_factor=1.0, end_factor=0.01, end=1, convert_to_iter_based=True),
]
