"""`ours.py`'s checkpoint, decoded by argmax with a quarter-cell step."""

_base_ = ["./decoder_gdpe.py"]

codec = dict(type="MSRAHeatmap", input_size=(128, 128), heatmap_size=(32, 32), sigma=5 / 3)
_base_.codec = codec
_base_.model.head.decoder = _base_.train_dataloader.dataset.pipeline[-2].encoder = codec
