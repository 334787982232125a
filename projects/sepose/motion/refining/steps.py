"""From a raw table to a refined one: people, then sides, then paths."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from tqdm import tqdm

from sepose.motion.media.clock import frame_rate
from sepose.motion.refining.corrections import Correction
from sepose.motion.refining.joining import find_joins
from sepose.motion.refining.judging import judge, moments_of
from sepose.motion.refining.requests import BLANK, SWAP, anchored, apply_corrections
from sepose.motion.refining.scales import body_sizes, confidences
from sepose.motion.refining.settings import MAX_GAP, Settings
from sepose.motion.refining.sides import find_swaps, paired_joints, swap_sides
from sepose.motion.refining.smoothing import smooth, smooth_depths
from sepose.motion.results import trust
from sepose.motion.results.trust import MENDED, Moment, Trust
from sepose.motion.skeleton import Skeleton
from sepose.motion.track import CORRECTED, FILLED, REPAIRED, SEEN, Table, Track

_CUT = 2 * MAX_GAP  # seconds that a cut counts as, so that nothing is smoothed or filled across it


def refine_table(
    table: Table,
    settings: Settings | None = None,
    flow: np.ndarray | None = None,
    corrections: Sequence[Correction] = (),
    cuts: Sequence[int] = (),
) -> tuple[Table, Trust]:
    """The refined table, and how far to trust it.

    Args:
        flow: (R, K, 3) for the table's rows, from a `FlowGatherer`.
        cuts: the numbers of the frames at which a new shot begins.
    """
    settings = settings or Settings()
    # Each keypoint carries its flow along, through every change of person and side. The last two
    # channels are for where the user has placed it, if they have.
    carried = np.full((*table.poses.shape[:2], 3), np.nan, np.float32) if flow is None else flow
    table = replace(
        table, poses=np.concatenate([table.poses, carried, np.nan * carried[..., :2]], -1)
    )

    pieces = table.tracks()
    cut_times = table.times[np.isin(table.numbers, cuts)].tolist()
    joins = find_joins(pieces, cut_times, settings)
    joined = _renumbered(table, joins).tracks()
    places = {piece: (person, pieces[piece].frames) for piece, person in joins.items()}
    seams = {(person, frames.start): piece for piece, (person, frames) in places.items()}
    del pieces
    if corrections:
        joined = apply_corrections(table.with_tracks(joined, True), corrections, places).tracks()

    fps = frame_rate(table.times)
    least = min(settings.shortest_track * fps, len(table.times) / 2)
    tracks, moments = {}, {}
    for person, track in tqdm(joined.items(), "Refining", unit="person", delay=2):
        kept = ~np.isnan(track.points[..., 0]) & (track.marks & BLANK == 0)
        if kept.any(1).sum() >= least - 1e-6:
            tracks[person], moments[person] = _refine_track(
                track, table.skeleton, cut_times, settings
            )
    for (person, frame), piece in seams.items():
        time = float(table.times[frame])
        if person in tracks and tracks[person].first < frame < tracks[person].frames.stop:
            joined_with = f"joined with the tracker's person {piece}"
            moments[person].append(Moment(time, time, joined_with, MENDED))
    tracks = {person: t for person, t in tracks.items() if not np.isnan(t.points).all()}
    refined = replace(table, poses=table.poses[..., :-5]).with_tracks(tracks)
    tracks = refined.tracks()
    people = [judge(n, track, table.skeleton, moments[n]) for n, track in tracks.items()]
    why = (
        "is left after the corrections" if corrections else "was followed for long enough to refine"
    )
    return refined, Trust(people, flow is not None, [] if people else [f"Nobody {why}."])


def _refine_track(
    track: Track, skeleton: Skeleton, cuts: Sequence[float], settings: Settings
) -> tuple[Track, list[Moment]]:
    """One person, whose poses carry their flow and whose marks are the user's requests."""
    times, poses = (
        track.times + _CUT * np.searchsorted(cuts, track.times, "right"),
        track.poses[..., :-2],
    )
    sizes = body_sizes(times, track.points)
    exchanged, moments = np.zeros(track.marks.shape, bool), []
    swaps = find_swaps(times, track.points, skeleton, sizes, settings)
    for limb, pairs in paired_joints(skeleton).items():
        found, asked = swaps[limb], track.marks[:, pairs[0, 0]] & SWAP > 0
        poses = swap_sides(poses, pairs, found ^ asked)
        exchanged[np.ix_(found & ~asked, pairs.ravel())] = True
        ours = f"the model mixed up the left and right {limb}, and they were put back"
        moments += moments_of(track.times, found & ~asked, ours, MENDED)
        moments += moments_of(track.times, asked, f"you swapped the {limb}", trust.CORRECTED)

    blank = track.marks & BLANK > 0
    points, scores, depths, flow = np.split(poses, [2, 3, poses.shape[-1] - 3], -1)
    points = np.where(blank[..., None], np.nan, points)
    flow = np.where(blank[..., None], np.nan, flow)
    placed = ~np.isnan(track.poses[..., -1]) & ~blank
    added = placed & np.isnan(points[..., 0])
    points[added], flow[added] = track.poses[added, -2:], np.nan
    seen = ~np.isnan(points[..., 0])
    sureness = confidences(scores[..., 0], seen)
    paths, outliers = smooth(times, points, sureness, flow, sizes, settings, added)
    paths = anchored(times, paths, track.poses[..., -2:])
    paths[blank] = np.nan
    moments += moments_of(track.times, placed.any(1), "you moved a joint", trust.CORRECTED)
    moments += moments_of(track.times, blank.any(1), "you removed a joint", trust.CORRECTED)
    repaired = outliers | exchanged
    kinds = [np.isnan(paths[..., 0]), placed, ~seen, repaired, track.marks & SWAP > 0]
    marks = np.select(kinds, [SEEN, CORRECTED, FILLED, REPAIRED, CORRECTED], SEEN)
    poses = np.concatenate([paths, scores], -1)
    if depths.size:
        depths = np.where(outliers | ~seen, np.nan, depths[..., 0])
        poses = np.dstack([poses, smooth_depths(times, depths, sureness, paths, settings)])
    return replace(track, poses=poses, marks=marks.astype(np.uint8)), moments


def _renumbered(table: Table, numbers: Mapping[int, int]) -> Table:
    people, places = np.unique(table.person_of, return_inverse=True)
    renumbered = np.array([numbers.get(person, person) for person in people.tolist()], int)
    return replace(table, person_of=renumbered[places], marks=None)
