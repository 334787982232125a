"""Fine-tunes MMPose's published HRNet-W32 to be steady. Only its head starts afresh."""

_base_ = [
    "mmpose::body_2d_keypoint/topdown_heatmap/coco/td-hm_hrnet-w32_8xb64-210e_coco-256x192.py"
]

custom_imports = dict(imports=["sepose"])
default_hooks = dict(equivariance=dict(type="EquivarianceHook"))

codec = dict(type="CentroidHeatmap", input_size=(192, 256), heatmap_size=(48, 64), sigma=2)
_base_.codec = _base_.train_dataloader.dataset.pipeline[-2].encoder = codec
_base_.model.head = dict(
    type="SteadyHead", in_channels=(32,), channels=(32,), upsample=1, out_channels=17, decoder=codec
)
model = dict(backbone=dict(type="SteadyHRNet", init_cfg=None), test_cfg=dict(shift_heatmap=False))

_base_.train_dataloader.dataset.pipeline[-3].type = "SmoothTopdownAffine"
_base_.val_dataloader.dataset.pipeline[-2].type = "SmoothTopdownAffine"
_base_.test_dataloader.dataset.pipeline[-2].type = "SmoothTopdownAffine"

load_from = (
    "https://download.openmmlab.com/mmpose/v1/body_2d_keypoint/topdown_heatmap/coco/"
    "td-hm_hrnet-w32_8xb64-210e_coco-256x192-81c58e40_20220909.pth"
)
train_cfg = dict(max_epochs=20, val_interval=5)
optim_wrapper = dict(optimizer=dict(lr=2.5e-4))
param_scheduler = [
    dict(type="LinearLR", start_factor=0.02, end=500, by_epoch=False),
    dict(type="LinearLR", start_factor=1.0, end_factor=0.01, end=20, convert_to_iter_based=True),
]
