"""Table 5: the time of each network and each decoder, measured in turn in one run."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from statistics import median

import torch
from mmengine.dataset import pseudo_collate
from tqdm import tqdm

from sepose.experiments.contenders import Contender

BATCH = 32
ROUNDS = 9


@torch.no_grad()
def time_parts(networks: Sequence[Contender], decoders: Sequence[Contender]) -> list[dict]:
    """Seconds for 1,000 crops, as the median, least and most of the rounds.

    Networks run channels-last and without flip test. Decoders get their own model's real maps.
    """
    jobs: list[Callable[[], object]] = []
    for contender in (*networks, *decoders):
        model, people = contender.model, contender.dataset
        batch = pseudo_collate([people[index % len(people)] for index in range(BATCH)])
        crops = model.data_preprocessor(batch)["inputs"]
        forward = partial(
            model.to(memory_format=torch.channels_last),
            crops.contiguous(memory_format=torch.channels_last),
            None,
        )
        is_network = len(jobs) < len(networks)
        jobs.append(forward if is_network else partial(model.head.decode, forward().contiguous()))
    rounds = [[_seconds(job) for job in jobs] for _ in tqdm(range(ROUNDS + 1), "Timing")]
    timed = [[seconds * 1000 / BATCH for seconds in job] for job in zip(*rounds[1:], strict=True)]
    return [{"median": median(job), "least": min(job), "most": max(job)} for job in timed]


def _seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter() - start
