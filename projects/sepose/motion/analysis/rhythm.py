"""The rhythm of stepping, from any view, and whichever leg a model calls the left.

The gap between the ankles opens and closes once in every step. A model that confuses the legs
changes its sign, and may close it for a frame or two, but leaves its rhythm.
"""

import itertools
from collections.abc import Iterator

import numpy as np
from scipy.signal import find_peaks, oaconvolve

from sepose.motion.analysis.body import END_ON, OBLIQUE, Body
from sepose.motion.analysis.signals import blurred, bridged, dot, first_fall, stretches

STEP_TIMES = (0.15, 1.5)  # seconds, from sprinting to a shuffle
_PERIODS = np.geomspace(*STEP_TIMES, 32)
_WINDOW = 0.7  # periods: the deviation of the Gaussian under which a rhythm is sought
_STEADY = 0.7  # seconds, likewise, for which a rhythm keeps its pace
_PARTED = (0.12, 0.03)  # leg lengths of a true step's gap, from the side and from the front
_CLOSED = 0.7  # of the gap on either side
SHUFFLE = 0.3  # of the usual gap between the feet, or of a leg's length
_STANDING = 0.6  # leg lengths from the hips down to the lower ankle
_UNEVEN = 1.8  # times the step before
_DEPTH_WEIGHT = 0.3


def leg_gap(body: Body) -> np.ndarray:
    """(T,) leg lengths between the ankles, along the line on which they swing in this view."""
    turn = np.abs(body.turn).clip(max=1)
    gap = body.across("ankle") / body.leg[:, None]
    # From the front the feet are always apart, and only their height and depth alternate.
    gap -= np.minimum(turn / OBLIQUE, 1)[:, None] ** 2 * blurred(gap, 0.6 * body.fps)
    gap *= np.column_stack([1 + 0 * turn, turn**2, _DEPTH_WEIGHT * turn**2])
    spread = np.nan_to_num(blurred(gap[:, :, None] * gap[:, None], 0.6 * body.fps))
    line = np.linalg.eigh(spread)[1][..., -1]
    flips = np.cumsum(dot(line, np.roll(line, 1, 0)) < 0) % 2
    return dot(gap, line) * (1 - 2 * flips)


def runs_of_passings(body: Body, signed: np.ndarray) -> Iterator[np.ndarray]:
    """For each unbroken run of steps, the times at which the `signed` gap of `leg_gap` closes."""
    hips, gap = body.middle("hip"), np.abs(signed)
    across, height = bridged(hips[:, 0]), (hips[:, 1] - body.lowest("ankle")) / body.leg
    for passings in _rhythmic_runs(body, signed):
        frames = body.frames_at(passings)
        widest = np.fmax.reduceat(gap, frames)[:-1]
        lowest = np.fmin.reduceat(height, frames)[:-1]
        advances = np.diff(across[frames]) / body.leg[frames[1:]]
        ways = np.sign(bridged(np.where(np.abs(advances) > SHUFFLE, np.sign(advances), np.nan)))
        # A pause, a crouch or a change of direction may keep time, and still ends a run.
        steps = (widest > SHUFFLE * np.median(widest)) & (lowest > _STANDING)
        for kept in stretches(steps & ~(np.abs(np.diff(ways, prepend=np.nan)) > 0)):
            yield passings[kept.start : kept.stop + 1]


def _rhythmic_runs(body: Body, signed: np.ndarray) -> Iterator[np.ndarray]:
    signed = np.where(body.turning, np.nan, signed)
    gap, times = np.abs(signed), body.times
    wave, periods = _beat(gap, body.fps)
    if (end_on := np.abs(body.turn) > END_ON).any():  # the gap is faint, but its sign is sure
        wave[end_on], periods[end_on] = (part[end_on] for part in _beat(signed, body.fps, 2))
    parted = np.interp(np.abs(body.turn), [OBLIQUE, 1], _PARTED)
    run: list[float] = []
    for frame in find_peaks(np.r_[-np.inf, -wave, -np.inf])[0] - 1:
        quarter = max(round(periods[frame] * body.fps / 4), 1)
        near = slice(max(frame - quarter, 0), frame + quarter + 1)
        closest = near.start + int(np.nan_to_num(gap[near], nan=np.inf).argmin())
        before, after = (
            gap[max(closest - 2 * quarter, 0) : closest + 1],
            gap[closest:][: 2 * quarter + 1],
        )
        opens = np.minimum(np.fmax.reduce(before), np.fmax.reduce(after))
        if not (opens > parted[frame] and gap[closest] < _CLOSED * opens):
            continue
        time = _moment_of_passing(times, signed, closest)
        if run and time - run[-1] < STEP_TIMES[0]:
            continue
        if run and not _follows(run, time, times, gap):
            yield from [np.array(run)] * (len(run) > 1)
            run = []
        run.append(time)
    yield from [np.array(run)] * (len(run) > 1)


def _beat(gap: np.ndarray, fps: float, steps: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """Find the strongest rhythm around each frame of a (T,) `gap` that repeats in so many `steps`.

    Returns a wave with a trough at each passing, and a step's seconds.
    """
    seen = ~np.isnan(gap)
    strongest, phases, periods = np.zeros((3, len(gap)))
    for period in _PERIODS[_PERIODS * fps > 3]:
        deviation = _WINDOW * period * fps * steps**0.5
        offsets = np.arange(-round(3 * deviation), round(3 * deviation) + 1)
        window = np.exp(-((offsets / deviation) ** 2) / 2)
        weights = np.maximum(oaconvolve(seen.astype(float), window, "same"), 1e-3 * window.sum())
        mean = oaconvolve(np.nan_to_num(gap), window, "same") / weights
        wavelet = window * np.exp(2j * np.pi * offsets / (steps * period * fps))
        part = oaconvolve(np.nan_to_num(gap - mean), wavelet, "same") / weights
        strength = np.nan_to_num(blurred(np.where(seen, np.abs(part), np.nan), _STEADY * fps))
        better = strength > strongest
        strongest[better], periods[better] = strength[better], period
        phases[better] = np.angle(part[better])
    return np.cos(steps * phases), periods


def _moment_of_passing(times: np.ndarray, signed: np.ndarray, closest: int) -> float:
    """Between frames, where the gap changes its sign beside the `closest` one."""
    near = slice(max(closest - 1, 0), closest + 2)
    time = first_fall(times[near], signed[near] * np.sign(signed[near.start]), 0)
    return float(times[closest]) if np.isnan(time) else time


def _follows(run: list[float], time: float, times: np.ndarray, gap: np.ndarray) -> bool:
    step = time - run[-1]
    unbroken = not np.isnan(gap[slice(*np.searchsorted(times, [run[-1], time]))]).any()
    ratios = [step / (b - a) for a, b in itertools.pairwise(run[-2:])]
    return unbroken and step < STEP_TIMES[1] and all(1 / _UNEVEN < r < _UNEVEN for r in ratios)
