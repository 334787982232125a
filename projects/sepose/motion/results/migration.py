"""The provenance of a folder that was written before any was kept, from its names and records."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from sepose.errors import MALFORMED
from sepose.motion.results import folder as names
from sepose.motion.results.provenance import UNKNOWN, Provenance, Stage

_SLACK = 2  # seconds, to which some disks round a file's time
# An index.html may be anybody's. These tell the last release's and our own.
_OUR_INDEX = re.compile(b': motion analysis</title>|name="generator" content="SEPose"')
_TABLE = (names.KEYPOINTS, names.FRAMES, names.RECORD, names.TRUST)
_ANALYSIS = (
    r"(angles|events|summary)\.csv|report\.html|analysis\.json|person_\d+_(m\.trc|angles\.mot)"
)
_EXPORTS = {
    "openpose": r"openpose/(VIDEO_json/VIDEO_\d{6,}\.json|VIDEO_skeleton\.toml)",
    "dlc": r"deeplabcut\.csv",
    "trc": r"trc/person_\d+_px\.trc",
    "coco": r"coco_results\.json",
}


def open_provenance(root: Path) -> Provenance:
    """That of a run's folder or a batch's, whichever release wrote it."""
    provenance = Provenance(root)
    if (root / names.PROVENANCE).is_file():
        return provenance
    page = root / names.ANALYSIS / "index.html"
    if page.is_file() and _OUR_INDEX.search(page.read_bytes()):
        _adopt(provenance, "index", Stage("index"), [page])
        _adopt(provenance, "summary", Stage("index"), [page.with_name("summary.csv")], page)
    with suppress(*MALFORMED):  # with a damaged record, the files that are left count as the user's
        if (root / names.RECORD).is_file():
            _adopt(provenance, "keypoints", Stage("keypoints"), (root / n for n in _TABLE))
            _adopt_folder(provenance, root)
    return provenance


def _adopt_folder(provenance: Provenance, folder: Path) -> None:
    """All that was made from the table in `folder`."""
    record, within = names.read_record(folder), folder.relative_to(provenance.root)
    table = (within / names.KEYPOINTS).as_posix()
    shown = [table, (within / names.REFINED / names.KEYPOINTS).as_posix()]

    def adopt(name: str, stage: Stage, paths: Iterable[Path], last: Path | None = None) -> None:
        stage.table, stage.inputs = table, stage.inputs or {table: None}
        _adopt(provenance, (within / name).as_posix(), stage, paths, last)

    def matching(pattern: str, place: Path) -> list[Path]:
        found = place.rglob("*")
        return [p for p in found if re.fullmatch(pattern, p.relative_to(place).as_posix())]

    for child in sorted(path.parent for path in folder.glob(f"*/{names.RECORD}")):
        if child.name == names.REFINED:
            how = names.read_record(child).get("refined", {})
            tuned = how.get("settings", {})
            kept = {name: tuned[name] for name in ("smoothing", "max_gap") if name in tuned}
            stage = Stage("refined", settings=kept)
        elif names.FILTERED.fullmatch(child.name):
            stage = Stage("filter", settings=names.read_record(child)["filters"][-1])
        else:
            continue
        adopt(child.name, stage, (child / name for name in _TABLE), child / names.RECORD)
        if child.name == names.REFINED:
            stage.inputs[names.CORRECTIONS] = _applied(provenance, how.get("corrections", []))
        _adopt_folder(provenance, child)
    asked = _EXPORTS if "refined" in record else record.get("options", {}).get("exports", ())
    for name in asked:
        pattern = _EXPORTS[name].replace("VIDEO", re.escape(Path(record["source"]).stem))
        adopt(name, Stage("export", settings={"format": name}), matching(pattern, folder))
    plots = matching(r"person_\d+\.png", folder / names.PLOTS)
    adopt("plots", Stage("plots", inputs=dict.fromkeys(shown)), plots)
    overlays = (folder / name for name in (names.OVERLAY_VIDEO, names.OVERLAY_IMAGE))
    adopt("overlay", Stage("overlay", inputs=dict.fromkeys(shown)), overlays)
    if (facts_file := folder / names.ANALYSIS / "analysis.json").is_file():
        facts = json.loads(facts_file.read_bytes())
        settings = {key: facts[key] for key in facts.keys() - {"version", "refined"}}
        stage = Stage("analysis", settings=settings, inputs=dict.fromkeys(shown))
        adopt(names.ANALYSIS, stage, matching(_ANALYSIS, facts_file.parent), facts_file)
        # A copy has lost the times of its files, but these two can be told from what they hold.
        if refined := provenance.stages.get((within / names.REFINED).as_posix()):
            stage.inputs[names.CORRECTIONS] = refined.inputs[names.CORRECTIONS]
            if not facts.get("refined"):
                stage.inputs[shown[1]] = None


def _applied(provenance: Provenance, applied: list[str]) -> str | None:
    """The digest of the corrections, if they are those that the refined record lists."""
    path = provenance.root / names.CORRECTIONS
    lines = path.read_text("utf-8-sig", "replace").splitlines() if path.is_file() else []
    asked = [" ".join(line.partition("#")[0].split()) for line in lines]
    return provenance.digest(names.CORRECTIONS) if [*filter(None, asked)] == applied else UNKNOWN


def _adopt(
    provenance: Provenance, name: str, stage: Stage, paths: Iterable[Path], last: Path | None = None
) -> None:
    """Whatever is newer than the `last` file that the stage wrote has been changed since."""
    if not (paths := [path for path in paths if path.is_file()]):
        return
    ended = max(path.stat().st_mtime for path in ([last] if last else paths)) + _SLACK
    for path in paths:
        changed = path.stat().st_mtime > ended and path.suffix == ".csv"
        file = path.relative_to(provenance.root).as_posix()
        stage.files[file] = "changed" if changed else UNKNOWN
    for file in stage.inputs:
        if (path := provenance.root / file).is_file():
            changed = path.stat().st_mtime > ended
            stage.inputs[file] = UNKNOWN if changed else provenance.digest(file)
    provenance.stages[name] = stage
