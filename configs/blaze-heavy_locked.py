"""The default model in a crop locked to the picture, as `sepose swap --steady` writes it."""

_base_ = ["./blaze-heavy.py"]

_base_.val_dataloader.dataset.pipeline[-2].type = "LockedTopdownAffine"
_base_.test_dataloader.dataset.pipeline[-2].type = "LockedTopdownAffine"
