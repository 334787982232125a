"""`ours.py`'s checkpoint, decoded by UDP."""

_base_ = ["./decoder_argmax.py"]

codec = {**_base_.codec, "type": "StrideUDPHeatmap"}
_base_.model.head.decoder = _base_.train_dataloader.dataset.pipeline[-2].encoder = codec
