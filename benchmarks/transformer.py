"""Make a transformer pose model in minutes: fit a head to the frozen features of DINOv2-small."""

from argparse import ArgumentParser
from pathlib import Path

import torch
from mmengine.dataset import pseudo_collate
from mmpose.registry import DATASETS
from tqdm import tqdm, trange

import sepose
from sepose.experiments.shared.contenders import Setting
from sepose.loading.checkpoints import read_checkpoint

CONFIG = Path(__file__).with_name("transformer_config.py")
BATCH = 16


def dinov2_weights() -> dict[str, torch.Tensor]:
    """Under mmpretrain's names, with each layer scale folded into the layer before it."""
    saved = read_checkpoint("hf://facebook/dinov2-small")
    weights = {
        "cls_token": saved["embeddings.cls_token"],
        "pos_embed": saved["embeddings.position_embeddings"],
    }
    for kind in ("weight", "bias"):
        patches = saved[f"embeddings.patch_embeddings.projection.{kind}"]
        weights[f"patch_embed.projection.{kind}"] = patches
        weights[f"ln1.{kind}"] = saved[f"layernorm.{kind}"]
        for layer in range(12):
            theirs = f"encoder.layer.{layer}"
            qkv = [f"{theirs}.attention.attention.{p}.{kind}" for p in ("query", "key", "value")]
            weights[f"layers.{layer}.attn.qkv.{kind}"] = torch.cat([saved[key] for key in qkv])
            for ours, name, scale in (
                ("ln1", "norm1", None),
                ("attn.proj", "attention.output.dense", "layer_scale1"),
                ("ln2", "norm2", None),
                ("ffn.layers.0.0", "mlp.fc1", None),
                ("ffn.layers.1", "mlp.fc2", "layer_scale2"),
            ):
                value = saved[f"{theirs}.{name}.{kind}"]
                if scale:
                    value = (value.t() * saved[f"{theirs}.{scale}.lambda1"]).t()
                weights[f"layers.{layer}.{ours}.{kind}"] = value
    return weights


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data_root", help="an LSP folder")
    parser.add_argument("checkpoint", help="the file to write")
    parser.add_argument("--photos", type=int, default=3200)
    parser.add_argument("--epochs", type=int, default=8)
    options = parser.parse_args()
    torch.manual_seed(0)
    cfg = Setting(data_root=options.data_root).configure(CONFIG)
    model = sepose.load_model(cfg, device="cpu")
    model.backbone.load_state_dict(dinov2_weights())
    dataset, features, samples = DATASETS.build(cfg.train_dataloader.dataset), [], []
    for people in tqdm(torch.arange(options.photos).split(BATCH), "Features", mininterval=20):
        batch = model.data_preprocessor(pseudo_collate([dataset[int(n)] for n in people]))
        with torch.no_grad():
            features += model.backbone(batch["inputs"])[0]
        samples += batch["data_samples"]
    head, steps = model.head.train(), options.epochs * (options.photos // BATCH + 1)
    optimizer = torch.optim.AdamW(head.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 5e-3, steps, pct_start=0.1)
    for _ in trange(options.epochs, desc="Head"):
        for people in torch.randperm(options.photos).split(BATCH):
            maps = torch.dropout(torch.stack([features[n] for n in people]), 0.2, True)
            head.loss([maps], [samples[n] for n in people])["loss_kpt"].backward()
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
    torch.save({"state_dict": model.state_dict()}, options.checkpoint)


if __name__ == "__main__":
    main()
