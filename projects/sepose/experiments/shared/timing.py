"""Timing several jobs in turn, so that a machine's slow moments fall on all of them alike."""

import time
from collections.abc import Callable, Sequence
from statistics import median

import torch
from tqdm import trange


def interleaved(jobs: Sequence[Callable[[], object]], rounds: int, label: str) -> list[list[float]]:
    """The seconds of each job in each round. One more round comes first, to warm up."""
    seconds = [[_seconds(job) for job in jobs] for _ in trange(rounds + 1, desc=label, leave=False)]
    return [list(job) for job in zip(*seconds[1:], strict=True)]


def spread(values: Sequence[float]) -> dict[str, float]:
    return {"median": median(values), "least": min(values), "most": max(values)}


def _seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter() - start
