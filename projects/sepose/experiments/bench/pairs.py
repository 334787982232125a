"""What is compared with what. Networks have seeded weights, since their time is the same."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice, product
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from mmengine.dataset import pseudo_collate
from mmpose.codecs import MSRAHeatmap
from mmpose.registry import DATASETS

from sepose.codecs import GDPEHeatmap
from sepose.deploy.detector import PersonDetector
from sepose.deploy.opening import open_pose_model
from sepose.deploy.predictor import Predictor
from sepose.experiments.shared.reports import quietly
from sepose.loading.configs import read_config
from sepose.loading.data_paths import move_data_root
from sepose.loading.models import load_model
from sepose.motion.jobs.prediction import Job
from sepose.motion.media.footage import open_footage
from sepose.ops.gaussian import draw_gaussians
from sepose.synthetic.coco import PHOTO_SIDE, render_photo, write_coco
from sepose.training.jobs import prepare_test

OURS, STOCK = "sepose_res50_coco_256x192", "td-hm_res50_dark-8xb64-210e_coco-256x192"
TRAINING_BATCH, DECODED_BATCH, BOXES, TESTED_PEOPLE = 8, 64, 8, 4
PEER_FRAMES = 4  # each costs the same, so a few give the rate


@dataclass(frozen=True)
class Pair:
    """Our job and its peer's.

    Attributes:
        rounds: the share of the run's rounds that it gets.
        units: how many units of work each job does, by which its time is divided.
        operations: the floating-point operations in either job, if its rate is of interest.
    """

    name: str
    ours: Callable[[], object]
    peer: Callable[[], object]
    rounds: float = 1
    units: tuple[int, int] = (1, 1)
    with_memory: bool = False
    operations: int | None = None


@dataclass(frozen=True)
class Workbench:
    """Each public method yields the pairs of one kind of work."""

    device: str
    runtime: str
    videos: Sequence[Path]
    folder: Path

    def network(self) -> Iterator[Pair]:
        models = [self._model(name).to(memory_format=torch.channels_last) for name in (OURS, STOCK)]
        for batch in (1, 8):
            crops = torch.randn(batch, 3, 256, 192, device=self.device)
            crops = crops.contiguous(memory_format=torch.channels_last)
            ours, peer = (partial(torch.no_grad()(model), crops, None) for model in models)
            yield Pair(f"Network, batch of {batch}", ours, peer, rounds=3 if batch == 1 else 1)

    def training(self) -> Iterator[Pair]:
        step = self._training_step
        name = f"Training step, batch of {TRAINING_BATCH}"
        yield Pair(name, step(OURS), step(STOCK), rounds=0.6, with_memory=True)

    def decoder(self) -> Iterator[Pair]:
        shape = ((192, 256), (48, 64), 2)
        maps = draw_gaussians(48 * torch.rand(DECODED_BATCH, 17, 2), (48, 64), 2, wrap=False)
        maps = (0.8 * maps + 0.01 * torch.rand_like(maps)).to(self.device)
        gdpe, dark = GDPEHeatmap(*shape), MSRAHeatmap(*shape, unbiased=True)
        yield Pair(
            f"GDPE against DARK, batch of {DECODED_BATCH}",
            partial(gdpe.batch_decode, maps),
            lambda: [dark.decode(person) for person in maps.cpu().numpy()],
        )

    def image(self) -> Iterator[Pair]:
        from mmpose.apis import inference_topdown
        from torch.utils.flop_counter import FlopCounterMode

        random, side = np.random.default_rng(0), 2 * PHOTO_SIDE
        image = np.hstack([cv2.resize(render_photo(random)[0], (side, side)) for _ in range(BOXES)])
        boxes = [side * np.array([n + 0.2, 0.1, n + 0.8, 0.9]) for n in range(BOXES)]
        stock = self._model(STOCK)
        fastest = "openvino-bfloat16" if self.runtime == "openvino" else self.runtime
        stock.cfg.dump(unflipped := self.folder / "unflipped.py")
        poser = open_pose_model(unflipped, self._saved(stock), self.device, fastest)
        with FlopCounterMode(display=False) as counter, torch.no_grad():
            stock(torch.zeros(1, 3, 256, 192, device=self.device), None)
        yield Pair(
            f"Image and {BOXES} boxes, in {poser.describe()['runtime']}",
            partial(
                poser, image, np.array(boxes), np.zeros(BOXES), np.full((BOXES, 17, 2), np.nan)
            ),
            partial(inference_topdown, stock, image, boxes),
            operations=BOXES * counter.get_total_flops(),
        )

    def testing(self) -> Iterator[Pair]:
        model, cfg = self._model(OURS), self._config(OURS)
        cfg.work_dir, cfg.log_level = str(self.folder), "ERROR"
        cfg.test_dataloader.num_workers = 0
        with quietly():
            runner, batches = prepare_test(cfg, self._saved(model)), []

        def test() -> None:
            with quietly():
                runner.test()

        noting = runner.model.backbone.register_forward_pre_hook(lambda _, x: batches.extend(x))
        test()
        noting.remove()
        bare = torch.no_grad()(runner.model)
        yield Pair(
            "Testing with the EE curve", test, lambda: [bare(x, None) for x in batches], rounds=0.3
        )

    def video(self) -> Iterator[Pair]:
        if not self.videos:
            return
        model = load_model("athlete", device=self.device)
        detect = PersonDetector(device=self.device)
        predictor = Predictor("athlete", device=self.device, runtime=self.runtime)
        for path, overlay in product(self.videos, (True, False)):
            job = Job(overlay=overlay, overwrite=True)
            count = sum(1 for _ in open_footage(path).frames)
            yield Pair(
                f"Each frame of {path.name}" + ("" if overlay else ", with no overlay"),
                partial(job.run, predictor, path, self.folder / "predicted"),
                partial(_usual_loop, model, detect, path),
                rounds=0.3,
                units=(count, min(count, PEER_FRAMES)),
            )

    def _config(self, name: str) -> Any:
        if not (self.folder / "coco").is_dir():
            write_coco(self.folder / "coco", TRAINING_BATCH, TESTED_PEOPLE)
        cfg = read_config(name)
        move_data_root(cfg, self.folder / "coco")
        cfg.model.test_cfg.flip_test, cfg.test_dataloader.dataset.bbox_file = False, None
        return cfg

    def _model(self, name: str) -> Any:
        torch.manual_seed(0)
        return load_model(self._config(name), device=self.device)

    def _saved(self, model: Any) -> str:
        with tempfile.NamedTemporaryFile(dir=self.folder, suffix=".pth", delete=False) as file:
            torch.save(model.state_dict(), file)
        return file.name

    def _training_step(self, name: str) -> Callable[[], None]:
        model = self._model(name).train().to(memory_format=torch.channels_last)
        with quietly():
            people = DATASETS.build(self._config(name).train_dataloader.dataset)
        batch = model.data_preprocessor(pseudo_collate([people[n] for n in range(len(people))]))
        crops = batch["inputs"].contiguous(memory_format=torch.channels_last)
        optimizer = torch.optim.Adam(model.parameters())

        def step() -> None:
            model(crops, batch["data_samples"], "loss")["loss_kpt"].backward()
            optimizer.step()
            optimizer.zero_grad()

        return step


def _usual_loop(model: Any, detect: PersonDetector, video: Path) -> None:
    from mmpose.apis import inference_topdown

    for frame in islice(open_footage(video).frames, PEER_FRAMES):
        found = detect(frame.image)
        inference_topdown(model, frame.image, found[found[:, 4] >= detect.person_score, :4])
