"""Training each of the appendix's models, unless that is done, and writing their tables."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

from mmengine.config import Config

from egostan.datasets.folders import child
from egostan.datasets.windows import FrameSequence
from egostan.datasets.xregopose import index_split
from egostan.experiments.paper import published, tables
from egostan.experiments.paper.thin import ThinModels
from egostan.experiments.variants import VARIANTS, on_every_dataset, train_and_test, with_length
from egostan.synthetic.xregopose import MOTIONS, MOTIONS_FPS, write_xregopose
from sepose.errors import InputError
from sepose.experiments.paper.seeds import require_seeds
from sepose.experiments.shared.reports import save_json
from sepose.files import replacing
from sepose.loading.configs import apply_overrides, read_config
from sepose.loading.data_paths import move_data_root

VERSION = 1
CHARACTERS, FRAMES = {"TrainSet": 800, "ValSet": 50, "TestSet": 100}, 60


@dataclass
class Paper:
    """The experiments, in a work `folder`.

    Attributes:
        data: xR-EgoPose's folder. None renders one.
        steps: those of each thin model, and of their shared encoder. None trains the paper's
            full-size models from end to end instead.
        overrides: changes to every config.
    """

    folder: Path
    data: Path | None
    steps: tuple[int, int] | None
    overrides: Mapping = field(default_factory=dict)

    def run(self, variants: Sequence[str], seeds: Sequence[int], with_grid: bool) -> str:
        """Write `tables.md` and its chart, and return its text."""
        require_seeds(seeds)
        splits = self._checked_data()
        train = self._trainer()
        runs: dict[str, list[Path]] = {variant: [] for variant in variants}
        for seed, variant in product(seeds, runs):
            runs[variant].append(self._trained(train, variant, VARIANTS[variant], seed))
        length, skip = published.WINDOW
        sections = [self._preface(), tables.hiding(splits["TestSet"], length, self._skip(skip))]
        later = [tables.progress(runs)] if self.steps else []
        if with_grid:
            cells = {}
            for length, skip in product(published.LENGTHS, published.SKIPS):
                name = "fmt" if (length, skip) == published.WINDOW else f"length{length}_skip{skip}"
                window = with_length(length) | on_every_dataset(skip=self._skip(skip))
                cells[length, skip] = self._trained(train, name, window, seeds[0])
            later.append(tables.grid(cells))
        text = "\n\n".join([*sections, tables.comparison(runs, self.folder), *later])
        with replacing(self.folder / "tables.md") as partial:
            partial.write_text(text + "\n", encoding="utf-8")
        return text

    @property
    def _root(self) -> Path:
        return self.data or self.folder / "data"

    def _skip(self, papers: int) -> int:
        """The skip that leaves the same time between frames as the paper's does."""
        return papers if self.data else (papers + 1) * MOTIONS_FPS // published.FPS - 1

    def _configure(self, settings: Mapping) -> Config:
        cfg = read_config("egostan_thin" if self.steps else "egostan_res101_xregopose")
        skip = self._skip(published.WINDOW[1])
        cfg.merge_from_dict(on_every_dataset(skip=skip, cache_dir=str(self.folder / "index")))
        cfg.test_evaluator.protocols = "MPJPE"
        apply_overrides(cfg, self.overrides)
        cfg.merge_from_dict(settings)
        move_data_root(cfg, self._root)
        return cfg

    def _checked_data(self) -> dict[str, list[FrameSequence]]:
        """The labels. A folder whose runs had other data or settings is refused."""
        if self.data is None:
            write_xregopose(self._root, CHARACTERS, FRAMES, MOTIONS, MOTIONS_FPS, keep=True)
        self._configure({})
        splits = {s: index_split(child(self._root, s), self.folder / "index") for s in CHARACTERS}
        labels = b"".join(each.keypoints_3d.tobytes() for s in splits.values() for each in s)
        recipe = {
            "data": hashlib.sha256(labels).hexdigest(),
            "--thin or --shared-steps": self.steps and self.steps[1],
            "--cfg-options": json.dumps(self.overrides, sort_keys=True),
        }
        record = self.folder / "recipe.json"
        begun = (self.folder / "frames").exists() or any(self.folder.glob("*/*.pth"))
        if begun and record.exists():
            saved = tables.read_entry(record, "recipe")
            if changed := [key for key, value in recipe.items() if saved.get(key) != value]:
                raise InputError(
                    f"{self.folder}: it was begun with other {' and '.join(changed)}. "
                    "Choose another --work-dir"
                )
        save_json({"version": VERSION, "recipe": recipe}, record)
        return splits

    def _trainer(self) -> Callable[[Config], object]:
        if self.steps is None:
            return _train_in_full
        history = (max(published.LENGTHS) - 1) * (self._skip(max(published.SKIPS)) + 1)
        data = self.data.resolve().name if self.data else "rendered data"
        return ThinModels(self._configure, self.folder, *self.steps, history, data).run

    def _trained(
        self, train: Callable[[Config], object], name: str, settings: Mapping, seed: int
    ) -> Path:
        work = self.folder / f"{name}_{seed}"
        train(self._configure({**settings, "randomness.seed": seed, "work_dir": str(work)}))
        return work

    def _preface(self) -> str:
        data = self.data.resolve().name if self.data else "rendered people, so all is synthetic"
        models = "The models are the paper's, at full size."
        if self.steps:
            models = (
                "The models are thin. They share one frozen encoder, which had {1} steps as part "
                "of Direct, and the rest of each had {0} steps from random weights."
            ).format(*self.steps)
        return f"# Ego-STAN\n\nMeasured on {data}. {models} The paper's rows are for xR-EgoPose."


def _train_in_full(cfg: Config) -> None:
    if not Path(cfg.work_dir, "metrics.json").exists():
        cfg.resume = True
        train_and_test(cfg)
