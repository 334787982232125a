"""Kill training ten times, every other one during a checkpoint's write, and resume each time."""

import random
import re
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser
from pathlib import Path

from sepose.engine.runner import latest_checkpoint
from sepose.loading.checkpoints import read_checkpoint
from sepose.synthetic.coco import write_coco

KILLS, EPOCHS = 10, 60
TRAIN = Path(__file__).resolve().parents[1] / "tools" / "train.py"


def start(folder: Path) -> subprocess.Popen:
    """Resume, and return once the run has shown that it starts from the latest checkpoint."""
    latest = latest_checkpoint(folder)
    saving = ("default_hooks.checkpoint.interval=1", "default_hooks.checkpoint.max_keep_ckpts=1")
    command = [sys.executable, TRAIN, "demo_sepose", "--data-root", folder / "data", "--resume"]
    command += ["--work-dir", folder, "--cfg-options", f"train_cfg.max_epochs={EPOCHS}", *saving]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    first = next(line for line in process.stdout if "Saving checkpoint" in line)
    done = read_epoch(latest) if latest else 0
    assert re.search(rf"at {done + 1} epochs", first), (latest, first)
    return process


def read_epoch(path: str | Path) -> int:
    return int(Path(path).stem.removeprefix("epoch_"))


def main() -> None:
    chance = random.Random(0)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        write_coco(folder / "data", train=32, val=1)
        for kill in range(KILLS):
            process = start(folder)
            time.sleep(chance.uniform(0.3, 1))
            while kill % 2 and not any(folder.glob(".*.partial.pth")):
                assert process.poll() is None, "the run ended before it could be killed"
            process.kill()
            process.communicate()
            saved = sorted(folder.glob("epoch_*.pth"), key=read_epoch)
            assert all("optimizer" in read_checkpoint(path) for path in saved)
            when = "during a write" if any(folder.glob(".*.partial.pth")) else "between writes"
            print(f"Killed {when}. Whole: {', '.join(path.name for path in saved)}", flush=True)
        process = start(folder)
        process.communicate()
        assert process.returncode == 0
        print("Finished, at epoch", read_checkpoint(latest_checkpoint(folder))["meta"]["epoch"])


if __name__ == "__main__":
    ArgumentParser(description=__doc__).parse_args()
    main()
