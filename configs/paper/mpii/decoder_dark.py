"""`ours.py`'s checkpoint, decoded by DARK."""

_base_ = ["./decoder_argmax.py"]

codec = {**_base_.codec, "unbiased": True}
_base_.model.head.decoder = _base_.train_dataloader.dataset.pipeline[-2].encoder = codec
