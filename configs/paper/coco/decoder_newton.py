"""`ours.py`'s checkpoint, decoded by equation 9 as printed."""

_base_ = ["./decoder_gdpe.py"]

codec = {**_base_.codec, "solver": "newton"}
_base_.model.head.decoder = _base_.train_dataloader.dataset.pipeline[-2].encoder = codec
