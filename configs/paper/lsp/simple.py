"""SimpleBaseline: MMPose's own layers, rounded targets, and argmax with a quarter-cell step."""

_base_ = ["./ours.py"]

codec = dict(type="MSRAHeatmap", input_size=(128, 128), heatmap_size=(32, 32), sigma=5 / 3)
_base_.codec = codec
_base_.model.head.decoder = _base_.train_dataloader.dataset.pipeline[-2].encoder = codec
model = dict(
    backbone=dict(type="ResNet"), head=dict(type="HeatmapHead"), test_cfg=dict(shift_heatmap=True)
)
