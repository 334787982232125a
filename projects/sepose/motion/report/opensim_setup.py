"""What OpenSim needs to scale Rajagopal's model to a person, and to fit it to their markers."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np

from sepose.files import replacing
from sepose.motion.results.trc import trc_writer
from sepose.motion.skeleton import plain_name

MODEL = "Rajagopal2016.osim"  # as OpenSim ships it
TRUNK_MARKER = "MidShoulder"
HALF_WIDTHS = {  # metres, in that model
    **dict.fromkeys(("hip", "knee", "ankle", "heel", "big_toe", "small_toe"), 0.08),
    **dict.fromkeys(("shoulder", "elbow", "wrist"), 0.17),
}


class _Marker(NamedTuple):
    body: str
    weight: float
    place: tuple[float, float, float] = (0, 0, 0)  # most keypoints are the centres of joints


_MARKERS = {
    **{
        side + name: _Marker(f"{marker.body}_{side.lower()}", *marker[1:])
        for side in "LR"
        for name, marker in {
            **{"Hip": _Marker("femur", 10), "Knee": _Marker("tibia", 10)},
            **{"Ankle": _Marker("talus", 10), "Heel": _Marker("calcn", 1, (0, 0.02, 0))},
            **{"BigToe": _Marker("calcn", 1, (0.19, 0, 0)), "Shoulder": _Marker("humerus", 2)},
            **{"Elbow": _Marker("ulna", 1), "Wrist": _Marker("hand", 1)},
        }.items()
    },
    # Two hips leave the pelvis free to tilt, so it leans with the trunk.
    TRUNK_MARKER: _Marker("pelvis", 1, (-0.098, 0.453, 0)),
}


class _Segment(NamedTuple):
    start: str
    end: str
    bodies: tuple[str, ...]
    direction: tuple[int, int, int] = (0, -1, 0)  # in somebody who stands


_SEGMENTS = {
    "trunk": _Segment("Hip", "Shoulder", ("pelvis", "torso"), (0, 1, 0)),
    "thigh": _Segment("Hip", "Knee", ("femur_?", "patella_?")),
    "shank": _Segment("Knee", "Ankle", ("tibia_?",)),
    "foot": _Segment("Heel", "BigToe", ("talus_?", "calcn_?", "toes_?"), (1, 0, 0)),
    "arm": _Segment("Shoulder", "Elbow", ("humerus_?",)),
    "forearm": _Segment("Elbow", "Wrist", ("ulna_?", "radius_?", "hand_?")),
}


def write_markers(
    folder: Path, name: str, times: np.ndarray, fps: float, markers: Mapping[str, np.ndarray]
) -> None:
    """The TRC of (T, 3) `markers`, and in opensim/ all else that the two tools need."""
    known = {m: ~np.isnan(markers[m][:, 0]) for m in _MARKERS if m in markers}
    seen = [marker for marker, frames in known.items() if frames.any()]
    # Inverse kinematics crashes on a frame that has none of the model's markers.
    kept = np.any([*known.values()], 0) | (not seen)
    with trc_writer(trc := folder / f"{name}_m.trc", list(markers), fps) as append:
        for time, pose in zip(times[kept], np.stack([*markers.values()], 1)[kept], strict=True):
            append(time, pose)
    if not seen:
        return
    folder /= "opensim"
    marker_set = [
        _node(
            "Marker", marker, socket_parent_frame=f"/bodyset/{body}", location=place, fixed="true"
        )
        for marker, (body, _, place) in _MARKERS.items()
    ]
    _write(folder / "markers.xml", _node("MarkerSet", "SEPose", objects=marker_set))
    tasks = [_node("IKMarkerTask", m, apply="true", weight=_MARKERS[m].weight) for m in seen]
    task_set = _node("IKTaskSet", None, objects=tasks)
    _write(folder / f"{name}_scale.xml", _scaling(folder, name, markers, task_set))
    # A first fit to somebody who is half in the picture goes wrong, and misleads the next.
    legs = np.sum([known[m] for m in seen if m.endswith(("Hip", "Knee", "Ankle"))], 0) + kept
    fitting = _node(
        "InverseKinematicsTool",
        name,
        task_set,
        model_file=f"{name}_scaled.osim",
        marker_file=f"../{trc.name}",
        time_range=times[legs == legs.max()][[0, -1]].round(6).tolist(),
        output_motion_file=f"{name}_ik.mot",
    )
    _write(folder / f"{name}_ik.xml", fitting)


def _scaling(
    folder: Path, name: str, markers: Mapping[str, np.ndarray], task_set: ElementTree.Element
) -> ElementTree.Element:
    """A clip need have no still moment, so this writes a standing pose of the usual lengths."""
    absent, lengths = np.full_like(markers[TRUNK_MARKER], np.nan), {}
    for segment, (start, end, *_) in _SEGMENTS.items():
        spans = [markers.get(s + end, absent) - markers.get(s + start, absent) for s in "LR"]
        if not np.isnan(each := np.linalg.norm(spans, axis=-1)).all():
            lengths[segment] = float(np.nanmedian(each))
    if "trunk" in lengths:  # of which the shoulders' width is a part
        lengths["trunk"] = (
            max(lengths["trunk"] ** 2 - (HALF_WIDTHS["shoulder"] - HALF_WIDTHS["hip"]) ** 2, 0)
            ** 0.5
        )
    leg = lengths.get("thigh", 0) + lengths.get("shank", 0)
    standing = {"Hip": np.array([0, leg + 0.06, 0]), "Heel": np.array([-0.05, 0.02, 0])}
    for segment, (start, end, _, direction) in _SEGMENTS.items():
        standing[end] = standing[start] + lengths.get(segment, 0) * np.array(direction)
    pose = {
        side + part: point + np.array([0, 0, outward * HALF_WIDTHS[plain_name(part)]])
        for side, outward in (("L", -1), ("R", 1))
        for part, point in standing.items()
    } | {TRUNK_MARKER: standing["Shoulder"]}
    with trc_writer(folder / f"{name}_standing.trc", list(pose), 1) as append:
        for time in (0, 1):
            append(time, np.array(list(pose.values())))
    measurements = []
    for segment in lengths:
        start, end, bodies, _ = _SEGMENTS[segment]
        pairs = [_node("MarkerPair", None, markers=(s + start, s + end)) for s in "LR"]
        both = dict.fromkeys(body.replace("?", side) for body in bodies for side in "lr")
        scales = [_node("BodyScale", body, axes="X Y Z") for body in both]
        sets = (
            _node("MarkerPairSet", None, objects=pairs),
            _node("BodyScaleSet", None, objects=scales),
        )
        measurements.append(_node("Measurement", segment, *sets, apply="true"))
    trial = {"apply": "true", "marker_file": f"{name}_standing.trc", "time_range": (0, 1)}
    measurement_set = _node("MeasurementSet", None, objects=measurements)
    return _node(
        "ScaleTool",
        name,
        _node("GenericModelMaker", None, model_file=MODEL, marker_set_file="markers.xml"),
        _node("ModelScaler", None, measurement_set, scaling_order="measurements", **trial),
        _node("MarkerPlacer", None, task_set, output_model_file=f"{name}_scaled.osim", **trial),
    )


def _node(
    tag: str, name: str | None, *children: ElementTree.Element, **properties: Any
) -> ElementTree.Element:
    """A property is a value, a sequence of values, or a list of other nodes."""
    node = ElementTree.Element(tag, {"name": name} if name else {})
    node.extend(children)
    for key, value in properties.items():
        child = ElementTree.SubElement(node, key)
        values = value if isinstance(value, list | tuple) else [value]
        if all(map(ElementTree.iselement, values)):
            child.extend(values)
        else:
            child.text = " ".join(map(str, values))
    return node


def _write(path: Path, node: ElementTree.Element) -> None:
    document = ElementTree.Element("OpenSimDocument", Version="40000")
    document.append(node)
    ElementTree.indent(document, "\t")
    with replacing(path) as partial:
        ElementTree.ElementTree(document).write(partial, "UTF-8", xml_declaration=True)
