"""Repetitions, with no list of exercises.

Each part of the body is followed along the line on which it moves most. Its path falls into
strokes, one way and back. The movement that repeats is the set of like strokes that moves the most
of the body for the longest, and each rise among them is a repetition.
"""

import itertools
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import find_peaks

from sepose.motion.analysis.body import Body
from sepose.motion.analysis.figures import sides_of
from sepose.motion.analysis.signals import (
    blurred,
    bridged,
    length,
    mean_of_known,
    median_of_known,
    unit,
)
from sepose.motion.skeleton import SIDES

REPETITION_COLUMNS = (
    *("repetition", "joint", "start", "turn", "end", "range_degrees", "down_time_s", "up_time_s"),
    *("mean_speed_m_per_s", "peak_speed_m_per_s"),
)
# How much each counts: a squat outweighs a wave.
_PARTS = {"hip": 2, "shoulder": 3, "knee": 1, "ankle": 1, "elbow": 0.5, "wrist": 1}
_JOINTS = dict.fromkeys(("knee", "hip", "hip_abduction"), 2)
_JOINTS |= dict.fromkeys(("trunk", "elbow", "shoulder", "shoulder_abduction"), 1)
_SIZES = (0.15, 0.25, 0.4)  # leg lengths: the least stroke, of which each is tried
_SHARES = (0.5, 0.75)  # of the usual stroke: the least, and the least that counts with no return
_ALIKE = 0.75  # the cosine between one stroke's change of pose and the usual one
_VARIED = 0.35  # of that change, by which half of them may differ from it
_BENDING = 0.2  # of that change, which must be within the body
_FEWEST = 4  # strokes
_QUICKEST = 0.17  # seconds that a stroke would take at its top speed
_NEAR, _CREEP = 0.15, 0.1  # of a stroke, and of its top speed, within which it has ended
# Leg lengths across the picture in a stroke: the most for the feet, unless the hands keep a hold.
_TRAVEL, _HELD = 0.55, 0.2
_LEADING = 25  # degrees. A joint that moves less only follows one that is not seen
_BLUR = 0.05  # seconds


class _Strokes(NamedTuple):
    weight: float
    signal: np.ndarray  # (T,)
    frames: np.ndarray  # (N, 2) of the signal's extremes


def repetition_table(
    body: Body, sound: Body, free: np.ndarray, angles: Mapping[str, np.ndarray], leg_metres: float
) -> pd.DataFrame:
    """Those in the (T,) frames that are `free` of steps and jumps.

    `sound` is what is left of `body` for its angles. `leg_metres` may be NaN.
    """
    best = max(_candidates(body, free), key=lambda strokes: strokes.weight, default=None)
    rows = []
    if best is not None and best.weight > 0:
        height = _height_of_the_mover(body, sound, best)
        rising = body.velocity(height) * leg_metres
        for first, second in _pairs(best, height):
            there = _moving(best.signal, first)
            back = there[[1, 1]] if second is None else _moving(best.signal, second)
            up, down = (there, back) if np.diff(height[first]) > 0 else (back, there)
            lasts = [np.ptp(body.times[half]) or np.nan for half in (down, up)]
            speeds, turn = rising[up[0] : up[1] + 1], (there[1] + back[0]) // 2
            speeds = speeds if speeds.mean() > 0 else np.nan * speeds
            rows.append(([there[0], turn, back[1]], (*lasts, speeds.mean(), speeds.max())))
    if len(rows) < 2:
        return pd.DataFrame(columns=REPETITION_COLUMNS, dtype=float)
    frames, figures = map(np.array, zip(*rows, strict=True))
    joint, ranges = _leading_joint(angles, frames)
    columns = (np.arange(1, len(rows) + 1), joint, *body.times[frames.T], ranges, *figures.T)
    return pd.DataFrame(dict(zip(REPETITION_COLUMNS, columns, strict=True)))


def _candidates(body: Body, free: np.ndarray) -> Iterator[_Strokes]:
    leg = median_of_known(body.leg)  # throughout, as a squat that is seen end-on shortens it
    joints = np.array([body[f"{side}_{part}"] for part in _PARTS for side in SIDES]) / leg
    joints, hips = np.where(free[:, None], joints, np.nan), body.middle("hip")[:, :2] / leg
    weights, taken = np.repeat(list(_PARTS.values()), 2)[:, None] ** 0.5, np.cumsum(~free)
    holds = np.array([body.middle(part)[:, 0] for part in ("ankle", "wrist")]) / leg
    # The picture is the steadier frame while the camera is still, as hips can be hard to see.
    for root in (0, hips):
        paths = blurred((joints - root).swapaxes(0, 1), _BLUR * body.fps)  # (T, joints, 2)
        poses = np.nan_to_num(bridged(paths))
        for path in paths.swapaxes(0, 1):
            if (seen := ~np.isnan(path[:, 0])).sum() < 5:
                continue
            signal = bridged(path @ np.linalg.eigh(np.cov(path[seen].T))[1][:, -1])
            for size in _SIZES:
                ends = _extremes(signal, size)
                moves, unseen = np.diff(signal[ends]), np.diff(np.cumsum(~seen)[ends])
                sound = (np.abs(moves) > size) & (unseen < np.diff(ends) / 2)
                feet, hands = np.abs(np.diff(holds[:, ends]))
                sound &= (np.diff(taken[ends]) == 0) & (~(feet > _TRAVEL) | (hands < _HELD))
                frames = np.column_stack([ends[:-1], ends[1:]])[sound]
                changes = (np.diff(poses[ends], axis=0) * np.sign(moves)[:, None, None])[sound]
                alike, usual = _alike(changes, weights, ~np.isnan(paths).all((0, 2)))
                if alike.sum() >= _FEWEST:
                    busy = _busyness(body.times, signal, frames[alike])
                    yield _Strokes(alike.sum() * busy * usual**2, signal, frames[alike])


def _alike(changes: np.ndarray, weights: np.ndarray, seen: np.ndarray) -> tuple[np.ndarray, float]:
    """Which of the (N, joints, 2) changes of pose are like the usual one, and that one's size."""
    if len(changes) < _FEWEST:
        return np.zeros(len(changes), bool), 0
    usual = np.median(changes, 0)
    bending = (usual - usual[seen].mean(0))[seen] * weights[seen]  # which a swaying camera lacks
    changes, usual = (changes * weights).reshape(len(changes), -1), (usual * weights).ravel()
    alike = (unit(changes) @ unit(usual) > _ALIKE) & (changes @ usual > _SHARES[0] * usual @ usual)
    size, varied = float(length(usual)), median_of_known(length(changes[alike] - usual))
    return alike & (varied < _VARIED * size) & (length(bending.ravel()) > _BENDING * size), size


def _busyness(times: np.ndarray, signal: np.ndarray, frames: np.ndarray) -> float:
    """From 0 to 1. Picking up a weight and putting it down are alike too, but far apart."""
    speeds = np.maximum.reduceat(np.abs(np.gradient(signal, times)), frames.ravel())[::2]
    seconds = np.median(np.abs(np.diff(signal[frames]))[:, 0] / np.maximum(speeds, 1e-9))
    middles = times[frames].mean(1)
    return min(1, 6 * seconds / np.median(middles[2:] - middles[:-2])) * (seconds > _QUICKEST)


def _extremes(signal: np.ndarray, size: float) -> np.ndarray:
    """The frames of its peaks that stand out by `size`, and of the lowest beside each."""
    peaks = find_peaks(np.pad(signal, 1, "minimum"), prominence=size)[0] - 1
    spans = itertools.pairwise([0, *peaks, len(signal) - 1])
    return np.union1d(peaks, [first + signal[first : last + 1].argmin() for first, last in spans])


def _height_of_the_mover(body: Body, sound: Body, strokes: _Strokes) -> np.ndarray:
    """(T,) pixels up, of the part that is seen to rise most. The hips come first, if close."""
    pairs, sure = (
        np.array([[one[f"{side}_{part}"][:, 1] for side in SIDES] for part in _PARTS])
        for one in (body, sound)
    )
    heights = [*mean_of_known(pairs, 1), *itertools.chain(*pairs)]
    seen = ~np.isnan(sure[..., strokes.frames.min() : strokes.frames.max() + 1])
    ways = np.sign(np.diff(strokes.signal[strokes.frames]))
    rises = np.nan_to_num(
        [abs(median_of_known(np.diff(y[strokes.frames]) * ways)) for y in heights]
    )
    rises *= np.r_[seen.mean((1, 2)), seen.mean(2).ravel()]
    return blurred(bridged(heights[np.argmax(rises >= 0.8 * rises.max())]), _BLUR * body.fps / 2)


def _pairs(strokes: _Strokes, height: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray | None]]:
    """Each stroke with its return. A whole rise needs none, as when somebody ends on their feet."""
    moves, rises = (np.diff(values[strokes.frames])[:, 0] for values in (strokes.signal, height))
    place, usual = 0, np.median(np.abs(moves))
    while place < len(moves):
        stroke, after = strokes.frames[place], strokes.frames[place + 1 : place + 2]
        if len(after) and after[0, 0] == stroke[1]:
            yield stroke, after[0]
            place += 1
        elif rises[place] > 0 and abs(moves[place]) > _SHARES[1] * usual:
            yield stroke, None
        place += 1


def _moving(signal: np.ndarray, stroke: np.ndarray) -> np.ndarray:
    """The frames at which a stroke gets going and comes to rest, between its extremes."""
    part = signal[stroke[0] : stroke[1] + 1]
    done = (part - part[0]) / (part[-1] - part[0])
    last = int(np.argmax(done > 1 - _NEAR))
    first = int(np.flatnonzero(done[:last] < _NEAR)[-1])
    gains = np.diff(done)
    slow = np.flatnonzero(np.r_[True, gains < _CREEP * gains[first:last].max(), True]) - 1
    return stroke[0] + np.array([slow[slow < first][-1] + 1, slow[slow >= last][0]])


def _leading_joint(
    angles: Mapping[str, np.ndarray], frames: np.ndarray
) -> tuple[str, np.ndarray | float]:
    """The one that moves furthest, where a leg's count double, and its range in each."""
    ranges, weights = {}, {name: _JOINTS[joint] for joint in _JOINTS for name in sides_of(joint)}
    for name in filter(angles.__contains__, weights):
        parts = [angles[name][start : end + 1] for start, _, end in frames]
        whole = [np.isnan(part).mean() < 0.1 for part in parts]
        extents = [np.fmax.reduce(part) - np.fmin.reduce(part) for part in parts]
        if np.mean(whole) >= 0.5 and median_of_known(extents) > _LEADING:
            ranges[name] = np.where(whole, extents, np.nan)
    joint = max(ranges, key=lambda name: weights[name] * median_of_known(ranges[name]), default="")
    return joint, ranges.get(joint, np.nan)
