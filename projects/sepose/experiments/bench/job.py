"""Running the pairs, and reporting them."""

import os
import platform
import tempfile
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from pathlib import Path

import torch

from sepose.engine.cpu import cpu_has_bfloat16, reuse_freed_memory
from sepose.experiments.bench.pairs import Pair, Workbench
from sepose.experiments.shared.reports import markdown_table
from sepose.experiments.shared.timing import interleaved, spread
from sepose.loading.models import usable_device
from sepose.motion.inference.runtimes import choose_runtime
from sepose.motion.media.footage import open_footage

FORMAT_VERSION = 1
WORK = ("network", "training", "decoder", "image", "testing", "video")
_MATRIX_SIDE = 2048


def bench(
    work: Sequence[str], rounds: int, device: str | None, runtime: str, videos: Sequence[Path]
) -> dict:
    """Measure each kind of `work`. A ratio is of our figure over the peer's, round by round."""
    device = str(usable_device(device))
    runtime = choose_runtime(runtime, device)
    for video in videos:
        open_footage(video)  # before any long work
    reuse_freed_memory()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        workbench = Workbench(device, runtime, videos, Path(folder))
        pairs = (pair for kind in work for pair in getattr(workbench, kind)())
        rows = [row for pair in pairs for row in _measured(pair, rounds, device)]
    machine = {
        "device": torch.cuda.get_device_name(device) if "cuda" in device else platform.machine(),
        "cores": os.cpu_count(),
        "threads": torch.get_num_threads(),
        "bfloat16": cpu_has_bfloat16(),
        "torch": torch.__version__,
    }
    return {"version": FORMAT_VERSION, "machine": machine, "rows": rows}


def summary(report: dict) -> str:
    """A table of medians, with the least and the most in brackets."""

    def cell(figures: dict, digits: int) -> str:
        middle, least, most = (f"{figures[key]:.{digits}f}" for key in ("median", "least", "most"))
        return middle if least == most else f"{middle} ({least} to {most})"

    table, notes = [["Work", "Ours", "Peer", "Ours over peer"]], []
    for row in report["rows"]:
        name = f"{row['name']} ({row['unit']})"
        table.append([name, cell(row["ours"], 1), cell(row["peer"], 1), cell(row["ratio"], 3)])
        if rates := row.get("GFLOP/s"):
            notes.append(
                f"{row['name']}: {rates['ours']:.0f} GFLOP/s, where a large {rates['precision']} "
                f"matrix product reaches {rates['matrix']:.0f}."
            )
    machine = ", ".join(f"{key}: {value}" for key, value in report["machine"].items())
    return "\n\n".join([markdown_table(table), *notes, machine])


def _measured(pair: Pair, rounds: int, device: str) -> Iterator[dict]:
    jobs = (pair.ours, pair.peer)
    seconds = interleaved(jobs, max(1, round(rounds * pair.rounds)), pair.name)
    ours, peer = ([1000 * s / n for s in job] for job, n in zip(seconds, pair.units, strict=True))
    row = _row(pair.name, "ms", ours, peer)
    if pair.operations:
        rate = pair.operations / row["ours"]["median"] / 1e6
        row["GFLOP/s"] = {"ours": rate, **_matrix_rate(rounds, device)}
    yield row
    if pair.with_memory:
        ours, peer = ([_peak_bytes(job, device) / 1e6] for job in jobs)
        yield _row(f"{pair.name}: memory", "MB", ours, peer)


def _row(name: str, unit: str, ours: list[float], peer: list[float]) -> dict:
    ratios = [first / second for first, second in zip(ours, peer, strict=True)]
    figures = {"ours": spread(ours), "peer": spread(peer), "ratio": spread(ratios)}
    return {"name": name, "unit": unit, **figures}


def _matrix_rate(rounds: int, device: str) -> dict:
    precision = "bfloat16" if device != "cpu" or cpu_has_bfloat16() else "float32"
    matrix = torch.randn(_MATRIX_SIDE, _MATRIX_SIDE, device=device).to(getattr(torch, precision))
    (seconds,) = interleaved([lambda: matrix @ matrix], rounds, "Matrix product")
    return {"matrix": 2 * _MATRIX_SIDE**3 / min(seconds) / 1e9, "precision": precision}


def _peak_bytes(job: Callable[[], object], device: str) -> int:
    """The most that the job's own tensors hold at once, so not weights or optimizer state."""
    if "cuda" in device:
        torch.cuda.reset_peak_memory_stats(device)
        before = torch.cuda.memory_allocated(device)
        job()
        return torch.cuda.max_memory_allocated(device) - before
    with torch.autograd.profiler.profile(profile_memory=True, use_kineto=True) as profile:
        job()
    changes = [event for event in profile.kineto_results.events() if event.name() == "[memory]"]
    return max(accumulate(event.nbytes() for event in changes))
