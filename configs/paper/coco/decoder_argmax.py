"""`ours.py`'s checkpoint, decoded by argmax with a quarter-cell step."""

_base_ = ["./decoder_gdpe.py"]

codec = dict(type="MSRAHeatmap", input_size=(256, 256), heatmap_size=(64, 64), sigma=2)
_base_.codec = codec
_base_.model.head.decoder = _base_.train_dataloader.dataset.pipeline[-2].encoder = codec
