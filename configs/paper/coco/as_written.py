"""The paper's method with none of our departures, but for Adam's misprinted betas."""

_base_ = ["./ours.py"]

codec = {**_base_.codec, "lattice": "corners", "wrap": False, "solver": "newton", "tolerance": 1e-4}
_base_.model.head.decoder = _base_.train_dataloader.dataset.pipeline[-2].encoder = codec
model = dict(backbone=dict(phase_from="output"), head=dict(ssp="bilinear"))
