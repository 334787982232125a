"""What an analyst does to a folder of results."""

import json
import os

import numpy as np
import pandas as pd

from tests.sepose.motion.analysis.people import clock

TIMES = clock(3)
GREYS = [np.full((48, 64, 3), level, np.uint8) for level in range(40, 130, 10)]


def summary(folder):
    return pd.read_csv(folder / "analysis/summary.csv", keep_default_na=False)


def correct(folder, line):
    (folder / "corrections.txt").write_text(line)


def edit(table):
    """Move the first keypoint far away, and return the table's text."""
    frame = pd.read_csv(table)
    frame.loc[0, "x"] = 4321
    frame.to_csv(table, index=False)
    return table.read_text()


def as_released(folder):
    """With no provenance, and the first format of trust.json."""
    (folder / "provenance.json").unlink()
    for later in ("steps.csv", "repetitions.csv", "*.c3d", "opensim*/*", "opensim*.*"):
        for path in (folder / "analysis").glob(later):
            path.unlink()
    trust = json.loads((folder / "refined/trust.json").read_text())
    for person in trust["people"]:
        del person["warnings"]
        person["moments"] = [{"start": 0, "end": 1, "reason": "the person is missing"}]
    (folder / "refined/trust.json").write_text(json.dumps(trust | {"version": 1}))
    for path in folder.rglob("*"):
        os.utime(path, (1e9, 1e9))
