"""How often APS's phases follow a real move of one pixel, with and without taper."""

from argparse import ArgumentParser

import torch
from mmengine.dataset import pseudo_collate
from mmpose.registry import DATASETS
from tqdm import trange

import sepose
from sepose.evaluation.disturbances import Disturbance
from sepose.evaluation.measure import DisturbedPeople
from sepose.experiments.shared.contenders import Setting
from sepose.experiments.shared.quiet import quietly
from sepose.ops.polyphase import phase_offset

if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("config")
    parser.add_argument("checkpoint", nargs="?", help="default: the backbone's starting weights")
    parser.add_argument("--data-root")
    parser.add_argument("--people", type=int, default=200)
    options = parser.parse_args()
    cfg = Setting(data_root=options.data_root).configure(options.config)
    model = sepose.load_model(cfg, options.checkpoint, "cpu")
    if not options.checkpoint:
        with quietly():
            model.backbone.init_cfg = cfg.model.backbone.init_cfg
            model.backbone.init_weights()
    dataset = DATASETS.build(cfg.test_dataloader.dataset)
    people = DisturbedPeople(dataset, [Disturbance("window", (1, 1))], seed=0)
    followed = {False: [], True: []}
    for index in trange(min(options.people, len(dataset)), mininterval=2):
        crops = model.data_preprocessor(pseudo_collate(people[index].crops))["inputs"]
        for taper, results in followed.items():
            model.backbone.taper = taper
            with torch.no_grad():
                before, after = phase_offset(model.backbone(crops)[-1].phases)
            results.append(bool(((after - before) % model.backbone.total_stride == 1).all()))
    for taper, results in followed.items():
        print(f"taper={taper}: every phase followed in {sum(results)} of {len(results)} crops")
