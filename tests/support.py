"""What several test files share. Importing it needs no torch."""

import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from sepose import cli

ROOT = Path(__file__).resolve().parents[1]
MMPOSE_FILES = (spec := find_spec("mmpose")) and Path(spec.origin).parent / ".mim"
# MMEngine does not save the random state, so only a run without jitter resumes to the same weights.
TWO_PLAIN_EPOCHS = (
    "train_cfg.max_epochs=2",
    "train_dataloader.dataset.pipeline.2.shift_prob=0",
    "train_dataloader.dataset.pipeline.2.scale_prob=0",
)


def real_data(name):
    folder = ROOT.parent / "shared" / "data" / name
    if not folder.is_dir():
        pytest.skip(f"the real {name} data is not beside the checkout")
    return folder


def python(*arguments, cwd=None):
    """Run a fresh interpreter, require success, and return what it printed."""
    done = subprocess.run(
        [sys.executable, *map(str, arguments)], cwd=cwd, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]
    return done.stdout


def run(*arguments):
    """A `sepose` command, in this process."""
    cli.main([str(argument) for argument in arguments])


def refusal(main, *arguments):
    """The one-line message with which a command exits."""
    with pytest.raises(SystemExit) as stop:
        main([str(argument) for argument in arguments])
    assert isinstance(stop.value.code, str)
    assert "\n" not in stop.value.code
    return stop.value.code


def enliven(model):
    """Seeded weights whose output depends on the input. MMPose's own start near zero."""
    import torch
    from torch import nn

    torch.manual_seed(0)
    for layer in model.modules():
        if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d):
            layer.weight.data.copy_(nn.init.kaiming_normal_(torch.empty(layer.weight.shape)))
    model.eval()
    return model


def equivariance_gap(function, maps, shift, output_shift=None):
    """How far `function` of rolled maps is from its rolled output, relative to its spread."""
    import torch

    with torch.no_grad():
        output = function(maps)
        moved = function(maps.roll(shift, (-1, -2)))
    spread = output.std((-1, -2)).mean()
    assert spread > 1e-4, "a constant output would pass any equivariance check"
    return float((moved - output.roll(output_shift or shift, (-1, -2))).abs().max() / spread)
