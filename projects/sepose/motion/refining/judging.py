"""How far a refined track can be trusted, and where to look."""

from collections.abc import Mapping, Sequence

import numpy as np

from sepose.motion.refining.sides import FACE, paired_joints
from sepose.motion.results.trust import Moment, PersonTrust
from sepose.motion.track import FILLED, REPAIRED, Track

_TOGETHER = 0.2  # seconds within which two moments are one
_MANY = 1 / 3  # of the limbs' joints in a frame
_TOO_MANY_MENDED, _TOO_MANY_MISSING = 0.1, 0.4  # of them in a whole track


def moments_of(times: np.ndarray, chosen: np.ndarray, reason: str) -> list[Moment]:
    """The spans of the `chosen` frames."""
    frames = np.flatnonzero(chosen)
    apart = (np.diff(frames) > 1) & (np.diff(times[frames]) > _TOGETHER)
    runs = np.split(times[frames], np.flatnonzero(apart) + 1)
    return [Moment(float(run[0]), float(run[-1]), reason) for run in runs if len(run)]


def judge(
    person: int, track: Track, joints: Sequence[str], moments: Sequence[Moment]
) -> PersonTrust:
    """A person's shares, and their `moments` with those that the marks show."""
    times, missing = track.times, np.isnan(track.points[..., 0])
    lost = missing.all(1)
    mended = (track.marks[:, _limbs(joints)] > 0).mean(1) >= _MANY
    for moment in moments:  # no need to say it twice
        mended[slice(*np.searchsorted(times, [moment.start, np.nextafter(moment.end, np.inf)]))] = 0
    moments = [
        *moments,
        *moments_of(times, lost, "the person is missing"),
        *moments_of(times, mended, "many joints were repaired or filled"),
    ]
    repaired, filled = track.marks == REPAIRED, track.marks == FILLED
    kinds = (~(missing | repaired | filled), repaired, filled, missing)
    seen_share, repaired_share, filled_share, missing_share = (float(k.mean()) for k in kinds)
    return PersonTrust(
        *(person, float(times[0]), float(times[-1])),
        *(seen_share, repaired_share, filled_share, missing_share),
        sorted(moments, key=lambda moment: moment.start),
    )


def warnings_about(tracks: Mapping[int, Track], joints: Sequence[str]) -> list[str]:
    """A sentence for each way in which the footage seems to have defeated the model."""
    if not tracks:
        return ["Nobody was followed for long enough to refine."]
    limbs, mended, missing = _limbs(joints), [], []
    for person, track in tracks.items():
        found = ~np.isnan(track.points[:, limbs, 0])
        if 1 - found.mean() > _TOO_MANY_MISSING:
            missing.append(f"{person} ({1 - found.mean():.0%})")
        elif (share := (track.marks[:, limbs] > 0).sum() / found.sum()) > _TOO_MANY_MENDED:
            mended.append(f"{person} ({share:.0%})")
    findings = (
        (mended, "had to be repaired or filled, so the model is struggling"),
        (missing, "are missing, so they are hidden, out of the frame or lost by the model"),
    )
    return [
        f"Many limb joints of person {', '.join(people)} {finding}. "
        "Watch the overlay before you use their numbers."
        for people, finding in findings
        if people
    ]


def _limbs(joints: Sequence[str]) -> list[int]:
    """Half a face is hidden in most footage, so only limbs are judged, if there are any."""
    groups = paired_joints(joints)
    places = [place for limb, pairs in groups.items() if limb != FACE for place in pairs.flat]
    return places or list(range(len(joints)))
