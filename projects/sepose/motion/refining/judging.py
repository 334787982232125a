"""How far a refined track can be trusted, and where to look."""

from collections.abc import Sequence

import numpy as np

from sepose.motion.refining.sides import FACE, paired_joints
from sepose.motion.results.trust import DOUBTFUL, Moment, PersonTrust
from sepose.motion.skeleton import Skeleton
from sepose.motion.track import FILLED, REPAIRED, Track

_TOGETHER = 0.2  # seconds within which two moments are one
_MANY = 1 / 3  # of the limbs' joints in a frame
_TOO_MANY_MENDED, _TOO_MANY_MISSING = 0.1, 0.4  # of them in a whole track


def moments_of(
    times: np.ndarray, chosen: np.ndarray, reason: str, kind: str = DOUBTFUL
) -> list[Moment]:
    """The spans of the `chosen` frames."""
    frames = np.flatnonzero(chosen)
    apart = (np.diff(frames) > 1) & (np.diff(times[frames]) > _TOGETHER)
    runs = np.split(times[frames], np.flatnonzero(apart) + 1)
    return [Moment(float(run[0]), float(run[-1]), reason, kind) for run in runs if len(run)]


def judge(person: int, track: Track, skeleton: Skeleton, moments: Sequence[Moment]) -> PersonTrust:
    """A person's shares, and their `moments` with those that the marks show."""
    times, missing = track.times, np.isnan(track.points[..., 0])
    lost = missing.all(1)
    repaired, filled = track.marks == REPAIRED, track.marks == FILLED
    limbs = _limbs(skeleton)
    mended = (repaired | filled)[:, limbs].mean(1) >= _MANY
    for moment in moments:  # no need to say it twice
        mended[slice(*np.searchsorted(times, [moment.start, np.nextafter(moment.end, np.inf)]))] = 0
    moments = [
        *moments,
        *moments_of(times, lost, "the person is missing"),
        *moments_of(times, mended, "many joints were repaired or filled"),
    ]
    kinds = (~(missing | repaired | filled), repaired, filled, missing)
    seen_share, repaired_share, filled_share, missing_share = (float(k.mean()) for k in kinds)
    return PersonTrust(
        *(person, float(times[0]), float(times[-1])),
        *(seen_share, repaired_share, filled_share, missing_share),
        sorted(moments, key=lambda moment: moment.start),
        _warnings(person, missing[:, limbs], (repaired | filled)[:, limbs]),
    )


def _warnings(person: int, missing: np.ndarray, mended: np.ndarray) -> list[str]:
    """A sentence if the footage seems to have defeated the model."""
    if (share := missing.mean()) > _TOO_MANY_MISSING:
        finding = "are missing, so they are hidden, out of the frame or lost by the model"
    elif (share := mended.sum() / (~missing).sum()) > _TOO_MANY_MENDED:
        finding = "had to be repaired or filled, so the model is struggling"
    else:
        return []
    return [
        f"Many limb joints of person {person} ({share:.0%}) {finding}. "
        "Watch the video before you use their numbers."
    ]


def _limbs(skeleton: Skeleton) -> list[int]:
    """Half a face is hidden in most footage, so only limbs are judged, if there are any."""
    groups = paired_joints(skeleton)
    places = [place for limb, pairs in groups.items() if limb != FACE for place in pairs.flat]
    return places or list(range(len(skeleton)))
