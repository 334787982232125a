"""Table 5: the time of each network and each decoder, measured in turn in one run."""

from collections.abc import Callable, Sequence
from functools import partial

import torch
from mmengine.dataset import pseudo_collate

from sepose.experiments.shared.contenders import Contender
from sepose.experiments.shared.timing import interleaved, spread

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
    timed = interleaved(jobs, ROUNDS, "Timing")
    return [spread([seconds * 1000 / BATCH for seconds in job]) for job in timed]
