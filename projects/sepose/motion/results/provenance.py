"""The one record of what, in a folder of results, was made from what.

A stage is one piece of work, such as refining or an export. It records digests of its inputs and of
the files that it wrote, with its settings and its warnings. That tells whether it is stale, lets it
be made again in the same way, and tells our files from the user's.
"""

import itertools
import json
import os
import re
import shutil
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from enum import Enum, auto
from pathlib import Path, PureWindowsPath

from sepose.errors import MALFORMED, InputError, blaming
from sepose.files import digest, replacing
from sepose.motion.results.folder import (
    ANALYSIS,
    CORRECTIONS,
    EARLIER,
    KEYPOINTS,
    PROVENANCE,
    REFINED,
)

VERSION = 1
UNKNOWN = "unknown"  # the digest of a file from before this record was kept
_OF_A_BASELINE = (KEYPOINTS, CORRECTIONS, f"{REFINED}/{KEYPOINTS}", f"{ANALYSIS}/analysis.json")
_PACKAGE = Path(__file__).parents[2]


class State(Enum):
    ABSENT = auto()
    CURRENT = auto()
    STALE = auto()
    NOT_OURS = auto()  # stale, and the user has changed its files


class NotOursError(InputError):
    """Work would replace a file that is the user's."""


@dataclass
class Stage:
    """Paths are from the folder of the run. An input that is absent has no digest.

    Attributes:
        table: the table that the work was asked of.
        arriving: digests of the files that were being moved in, if that was interrupted.
        baseline: that of the results with which an analysis was compared.
    """

    kind: str
    table: str = ""
    settings: dict = field(default_factory=dict)
    inputs: dict[str, str | None] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    arriving: dict[str, str] = field(default_factory=dict)
    baseline: str = ""


class Provenance:
    """The stages of a run's folder or a batch's, by name.

    Attributes:
        failures: for each command on a batch, why each clip failed when it was last run.
    """

    def __init__(self, root: Path) -> None:
        self.root = root
        self.stages: dict[str, Stage] = {}
        self.failures: dict[str, dict[str, str]] = {}
        self._digests: dict[str, str] = {}
        self._aside: Path | None = None
        if (path := root / PROVENANCE).is_file():
            with blaming(path, "it is damaged, so delete it", (*MALFORMED, AttributeError)):
                self._read(json.loads(path.read_bytes()))

    def _read(self, stored: dict) -> None:
        if int(stored["version"]) != VERSION:
            file = self.root / PROVENANCE
            raise InputError(f"{file}: its version, {stored['version']}, needs a later SEPose")
        self.failures = {
            command: {clip: str(cause) for clip, cause in causes.items()}
            for command, causes in stored["failures"].items()
        }
        self.stages = {name: Stage(**stage) for name, stage in stored["stages"].items()}
        for name, stage in self.stages.items():
            named = [*stage.inputs.keys(), *stage.files.keys(), *stage.arriving.keys()]
            for path in map(PureWindowsPath, [name, stage.table, *named]):
                if path.anchor or ".." in path.parts:  # a folder may have come from anybody
                    raise ValueError(f"{path} is outside its folder")

    def save(self) -> None:
        stages = {name: asdict(stage) for name, stage in self.stages.items()}
        stored = {"version": VERSION, "stages": stages, "failures": self.failures}
        with replacing(self.root / PROVENANCE) as partial:
            partial.write_text(json.dumps(stored, indent=1))

    def digest(self, name: str) -> str | None:
        if name not in self._digests and (self.root / name).is_file():
            self._digests[name] = _digest(self.root / name)
        return self._digests.get(name)

    def digests(self, names: Iterable[str]) -> dict[str, str]:
        """Of those files that exist."""
        return {name: known for name in names if (known := self.digest(name))}

    def state(self, name: str) -> State:
        """Whether a stage is current, can be made again, or holds changes that are the user's."""
        stage = self.stages.get(name)
        if stage is None:
            return State.ABSENT
        files = [*stage.files, *stage.arriving]
        if files and not any((self.root / file).exists() for file in files):
            return State.ABSENT
        if not stage.arriving and all(self.digest(f) == was for f, was in stage.inputs.items()):
            return State.CURRENT
        return State.NOT_OURS if self._users_files(files) else State.STALE

    def is_stale(self, name: str) -> bool:
        return self.state(name) in (State.STALE, State.NOT_OURS)

    def baseline(self, stage: Stage) -> str:
        """What the results that `stage` is compared with now come from, as digests."""
        if not (against := stage.settings.get("against")):
            return ""
        paths = (self.root / str(against) / file for file in _OF_A_BASELINE)
        return " ".join(_digest(path) if path.is_file() else "none" for path in paths)

    def has_stale_comparison(self, name: str) -> bool:
        stage = self.stages[name]
        return stage.baseline != self.baseline(stage) and self.state(name) is not State.ABSENT

    def rests_on_stale(self, file: str) -> bool:
        """Whether the stage that made `file` is stale, or any that led to it."""
        files = [file]
        for maker in filter(None, map(self.maker_of, files)):
            if self.is_stale(maker):
                return True
            files += [made for made in self.stages[maker].inputs if made not in files]
        return False

    def maker_of(self, file: str) -> str | None:
        return next((name for name, stage in self.stages.items() if file in stage.files), None)

    def require_ours(self, files: Iterable[str]) -> None:
        """Refuse to replace any file that we did not write, or that has changed since."""
        for file in self._users_files(files):
            cause = "it has been changed" if self.maker_of(file) else "SEPose did not write it"
            raise NotOursError(
                f"{self.root / file}: {cause}. Move it, or pass --overwrite to set it aside in "
                f"{EARLIER}/"
            )

    def written(self) -> dict[str, set[str]]:
        """Each file of ours, with the digests that it may have."""
        written: dict[str, set[str]] = {}
        for stage in self.stages.values():
            for file, known in (*stage.files.items(), *stage.arriving.items()):
                written.setdefault(file, set()).add(known)
        return written

    def _users_files(self, files: Iterable[str]) -> list[str]:
        written = self.written()
        return [
            file
            for file in files
            if (self.root / file).exists()
            and not written.get(file, set()) & {UNKNOWN, self.digest(file)}
        ]

    @contextmanager
    def making(self, name: str, stage: Stage, overwrite: bool = False) -> Iterator[Path]:
        """Yield an empty folder that stands for the root. What is written there is then moved in.

        Nothing changes if the block fails, or if it would replace a file of the user's unasked.
        """
        old = self.stages.get(name, Stage(stage.kind, stage.table, stage.settings))
        if not overwrite:
            self.require_ours([*old.files, *old.arriving])
        staging = self.root / f".stage.{os.getpid()}.partial"
        try:
            staging.mkdir(parents=True)
            with noting(staging, self.root) as said:
                yield staging
            stage.warnings = list(dict.fromkeys([*stage.warnings, *said]))
            made = sorted(path for path in staging.rglob("*") if path.is_file())
            stage.files = {path.relative_to(staging).as_posix(): _digest(path) for path in made}
            if not overwrite:
                self.require_ours(stage.files)
            self._set_aside([*old.files, *old.arriving, *stage.files])
            gone = {*old.files, *old.arriving} - stage.files.keys()
            self.stages[name], old.arriving = old, old.arriving | stage.files
            self.save()
            for file in stage.files:
                (self.root / file).parent.mkdir(parents=True, exist_ok=True)
                shutil.move(staging / file, self.root / file)
            self._delete(gone)
            self.record(name, stage)
        finally:
            shutil.rmtree(staging, ignore_errors=True)

    def record(self, name: str, stage: Stage) -> None:
        """Take `stage`'s files, which are in place, as its own."""
        self.stages.pop(name, None)
        for other in self.stages.values():
            other.files = {f: known for f, known in other.files.items() if f not in stage.files}
        self.stages[name] = stage
        self._digests |= stage.files
        self.save()

    def clear(self, also: Sequence[str] = ()) -> None:
        """Remove the files of every stage, and those that are `also` named."""
        files = [*self.written(), *also]
        self._set_aside(files)
        self._delete(files)
        self.stages = {}
        self.save()

    def _set_aside(self, files: Iterable[str]) -> None:
        """Keep any that may hold the user's work."""
        written = self.written()
        for file in dict.fromkeys(files):
            if (self.root / file).exists() and self.digest(file) not in written.get(file, ()):
                if self._aside is None or (self._aside / file).exists():
                    places = (self.root / EARLIER / str(number) for number in itertools.count(1))
                    self._aside = next(place for place in places if not place.exists())
                    print(f"Replaced files that may hold changes of yours go to {self._aside}")
                (self._aside / file).parent.mkdir(parents=True, exist_ok=True)
                shutil.move(self.root / file, self._aside / file)

    def _delete(self, files: Iterable[str]) -> None:
        """With any folder that this leaves empty."""
        for file in files:
            (self.root / file).unlink(missing_ok=True)
            self._digests.pop(file, None)
            for parent in list(Path(file).parents)[:-1]:
                with suppress(OSError):
                    (self.root / parent).rmdir()


def _digest(path: Path) -> str:
    return digest(path)[:20]


@contextmanager
def noting(*places: Path) -> Iterator[list[str]]:
    """Yield a list that gains our warnings from the block. They are shown as usual, once it ends.

    They may be sent to other people, so paths within `places` or the home folder are cut short.
    """
    said: list[str] = []
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            yield said
    finally:
        ours = (w for w in caught if Path(w.filename).is_relative_to(_PACKAGE))
        said += dict.fromkeys(
            without_paths(w.message, *places) for w in ours if w.category is UserWarning
        )
        for warning in caught:
            warnings.warn_explicit(
                warning.message, warning.category, warning.filename, warning.lineno
            )


def without_paths(message: object, *places: Path) -> str:
    """A message with no trace of where `places`, the install or the home folder are."""
    text = str(message)
    known = [*places, *(place.resolve() for place in places), _PACKAGE, Path.home()]
    known.append(Path(sys.prefix))
    for place in sorted({str(p) for p in known if p.name}, key=len, reverse=True):
        text = re.sub(
            rf"(?<![\w./\\-]){re.escape(place + os.sep)}", "", text.removeprefix(f"{place}: ")
        )
        if os.path.isabs(place):
            text = text.replace(place, os.path.basename(place))
    return text
