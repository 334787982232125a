"""Streaming against the windowed model, at full size, on the same frames in the same run."""

import resource
import statistics
import time
from argparse import ArgumentParser

import numpy as np
import torch
from mmengine.dataset import Compose, pseudo_collate

from egostan import PoseStream
from sepose import load_model

TIMED_FRAMES, FURTHER_FRAMES = 6, 24


def main() -> None:
    model = load_model("egostan_res101_xregopose")
    stream, pipeline = PoseStream(model), Compose(model.cfg.test_dataloader.dataset.pipeline)
    frames = np.random.default_rng(0).integers(0, 255, (TIMED_FRAMES + 1, 800, 1280, 3), np.uint8)
    streaming, windowed, difference = [], [], 0.0
    for index, frame in enumerate(frames):
        start = time.perf_counter()
        pose = stream(frame)
        middle = time.perf_counter()
        window = [frames[max(0, index - back)] for back in (24, 18, 12, 6, 0)]
        with torch.no_grad():
            (result,) = model.test_step(pseudo_collate([pipeline({"img": window})]))
        streaming.append(middle - start)
        windowed.append(time.perf_counter() - middle)
        difference = max(difference, np.abs(result.pred_instances.keypoints_3d[0] - pose).max())
    fast, slow = statistics.median(streaming[1:]), statistics.median(windowed[1:])
    print(f"Streaming {fast:.2f} s a frame, windowed {slow:.2f} s: {slow / fast:.1f} times faster")
    print(f"Largest difference: {1000 * difference:.5f} mm")
    for total in (TIMED_FRAMES + 1 + FURTHER_FRAMES, TIMED_FRAMES + 1 + 2 * FURTHER_FRAMES):
        for _ in range(FURTHER_FRAMES):
            stream(frames[0])
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"Peak memory after {total} frames: {peak:.0f} MB")


if __name__ == "__main__":
    ArgumentParser(description=__doc__).parse_args()
    main()
