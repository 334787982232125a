"""How much of each demo variant's output depends on the image, before any training."""

import numpy as np
import torch
from mmengine.dataset import Compose, pseudo_collate

import sepose
from egostan.experiments.variants import VARIANTS
from egostan.ops.fisheye import XREGOPOSE_CAMERA
from egostan.synthetic.headset import Headset
from sepose.experiments.shared.reports import quietly
from sepose.loading.configs import read_config

WINDOWS, SEEDS = 32, (22, 42, 102)

if __name__ == "__main__":
    headset, random = Headset(XREGOPOSE_CAMERA, 0.15, ahead_is_up=False), np.random.default_rng(0)
    clips = [[shot.image for shot in headset.film(random, ["neck"], 3)] for _ in range(WINDOWS)]
    for variant, settings in VARIANTS.items():
        cfg, shares = read_config("egostan_demo"), []
        cfg.merge_from_dict(settings)
        for seed in SEEDS:
            torch.manual_seed(seed)
            model = sepose.load_model(cfg, device="cpu").train()
            with quietly():
                model.init_weights()
            crop = Compose(cfg.test_dataloader.dataset.pipeline)
            batch = pseudo_collate([crop({"img": c[-model.backbone.length :]}) for c in clips])
            with torch.no_grad():
                (maps,) = model.backbone(model.data_preprocessor(batch)["inputs"])
            shares.append(float(maps.var(0).mean() / maps.var()))
        print(f"{variant}: {np.mean(shares):.2%} ({min(shares):.2%} to {max(shares):.2%})")
