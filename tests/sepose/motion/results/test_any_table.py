"""Seeded random tables, which read the same however they are saved, and never silently wrong."""

import csv
import io
import json
import warnings
from contextlib import suppress

import numpy as np
import pytest

from sepose.errors import InputError
from sepose.motion.results.exports import export
from sepose.motion.results.foreign import read_deeplabcut, read_openpose
from sepose.motion.results.stored import Results
from sepose.motion.skeleton import Skeleton
from sepose.motion.track import Table

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
NAMES = ("nose", "left_knee", "tête", "a;b", 'the "club", tip', "v1.2")


def saved_table(folder, seed):
    random = np.random.default_rng(seed)
    joints = random.permutation(NAMES)[: random.integers(2, 5)].tolist()
    present = random.random((6, 3)) < 0.6
    present[0] = present[-1, 0] = True
    frame_of, person_of = np.nonzero(present)
    poses = random.uniform((-50, -50, 0.3), (2500, 2500, 1), (len(frame_of), len(joints), 3)).round(
        3
    )
    poses[:, 1:][random.random(poses[:, 1:].shape[:2]) < 0.2, :2] = np.nan
    table = Table(Skeleton.of(joints), np.arange(6), np.arange(6) / 25, frame_of, person_of, poses)
    Results(table, folder, {"source": "clip.mp4", "joints": joints, "frames": 6}).write()
    export(table, ["dlc"], folder, "clip")
    return table, random


def assert_same(read, table):
    assert (read.frame_of.tolist(), read.person_of.tolist()) == (
        table.frame_of.tolist(),
        table.person_of.tolist(),
    )
    np.testing.assert_allclose(read.times, table.times)
    np.testing.assert_allclose(read.poses, table.poses, rtol=1e-6)


def save_again(path, random, header_rows):
    """With a random choice of what spreadsheets and people do to a table."""

    def maybe():
        return random.random() < 0.5

    rows = list(csv.reader(io.StringIO(path.read_text("utf-8"))))
    head, body, separator = rows[:header_rows], rows[header_rows:], random.choice(list(",;\t"))
    mark, missing = "," if maybe() else ".", random.choice(["", "NA", "NaN"])
    body = [[cell or missing for cell in row] for row in body]
    body = [[cell if cell in NAMES else cell.replace(".", mark) for cell in row] for row in body]
    body = [body[index] for index in random.permutation(len(body))] if maybe() else body
    text = io.StringIO()
    text.write("\ufeff" * maybe() + f"sep={separator}\n" * maybe() + "Trial 3\n\n" * maybe())
    quoting = csv.QUOTE_ALL if maybe() else csv.QUOTE_MINIMAL
    ending, spare = random.choice(["\n", "\r\n", "\r"]), [""] * maybe()
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=ending)
    writer.writerows(row + spare for row in [*head, *body, ["", ""]])
    path.write_bytes(text.getvalue().encode())


@pytest.mark.parametrize("seed", range(20))
def test_a_table_reads_the_same_however_it_is_saved(seed, tmp_path):
    table, random = saved_table(tmp_path, seed)
    for name, header_rows in (("keypoints.csv", 1), ("frames.csv", 1), ("deeplabcut.csv", 4)):
        save_again(tmp_path / name, random, header_rows)
    record = tmp_path / "run.json"
    record.write_text(record.read_text(), random.choice(["utf-8-sig", "utf-16"]))
    assert_same(Results.read(tmp_path).table, table)
    assert_same(read_deeplabcut(tmp_path / "deeplabcut.csv", 25), table)


@pytest.mark.parametrize("name", ["keypoints.csv", "frames.csv", "run.json"])
def test_a_file_that_is_cut_anywhere_is_noticed(name, tmp_path):
    table, random = saved_table(tmp_path, 0)
    whole = (tmp_path / name).read_bytes().rstrip()
    line_ends = [place + 1 for place, byte in enumerate(whole) if byte == ord("\n")]
    for length in {*line_ends, *random.integers(len(whole), size=40), len(whole) - 1}:
        (tmp_path / name).write_bytes(whole[:length])
        with pytest.raises((InputError, UserWarning), match=r"\.csv|run\.json"):
            Results.read(tmp_path)
    (tmp_path / name).write_bytes(whole)
    assert_same(Results.read(tmp_path).table, table)


def test_a_cut_within_a_pose_is_noticed_without_a_count_of_rows(tmp_path):
    saved_table(tmp_path, 0)
    (tmp_path / "run.json").unlink()
    whole = (tmp_path / "keypoints.csv").read_bytes()
    for cut in (whole[:-2], whole[:-7], b"".join(whole.splitlines(True)[:-1])):
        (tmp_path / "keypoints.csv").write_bytes(cut)
        with pytest.warns(UserWarning, match="seems to be cut off, in frame 5"):
            Results.read(tmp_path)


@pytest.mark.parametrize(
    "name", ["keypoints.csv", "frames.csv", "run.json", "deeplabcut.csv", "clip_000000.json"]
)
def test_a_damaged_file_is_read_or_refused_in_one_message(name, tmp_path):
    table, random = saved_table(tmp_path, 1)
    export(table, ["openpose"], tmp_path, "clip")
    path, refused = next(tmp_path.rglob(name)), 0
    read = {
        "deeplabcut.csv": lambda: read_deeplabcut(path, 25),
        "clip_000000.json": lambda: read_openpose(path.parent, 25),
    }.get(name, lambda: Results.read(tmp_path))
    whole, junk = path.read_bytes(), (b"", b",", b'"', b"\n", b"\xff", b"\0", b"e99", b"-", b"nan")
    for _ in range(60):
        place = random.integers(len(whole))
        path.write_bytes(whole[:place] + junk[random.integers(len(junk))] + whole[place + 2 :])
        refused += 1
        with warnings.catch_warnings(), suppress(InputError):
            warnings.simplefilter("ignore")
            read()
            refused -= 1
    assert refused > 15


@pytest.mark.parametrize(
    "entry",
    [
        {"fps": "fast"},
        {"fps": np.nan},
        {"options": None},
        {"options": {"start": "1"}},
        {"rows": []},
    ],
)
def test_a_record_with_a_wrong_entry_is_named(entry, tmp_path):
    saved_table(tmp_path, 0)
    record = json.loads((tmp_path / "run.json").read_text())
    (tmp_path / "run.json").write_text(json.dumps(record | entry))
    with pytest.raises(InputError, match=r"run\.json: it is not a record"):
        Results.read(tmp_path)
