"""SimpleBaseline with DARK's unbiased targets and decoder."""

_base_ = ["./simple.py"]

codec = {**_base_.codec, "unbiased": True}
_base_.model.head.decoder = _base_.train_dataloader.dataset.pipeline[-2].encoder = codec
