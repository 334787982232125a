"""The demo's baseline: the same weights and schedule, in MMPose's own layers and codec."""

_base_ = ["./demo_sepose.py"]

codec = dict(type="MSRAHeatmap", input_size=(64, 64), heatmap_size=(16, 16), sigma=1)
_base_.codec = _base_.model.head.decoder = codec
_base_.train_dataloader.dataset.pipeline[-2].encoder = codec
model = dict(backbone=dict(type="ResNet"), head=dict(type="HeatmapHead"))
