"""The paper's MPJPE on xR-EgoPose, in mm: the means of tables 4 to 6, and table 11."""

from egostan.datasets.xregopose import JOINTS

NAMES = {
    "fmt": "FMT",
    "shortcut": "FMT with our shortcut",
    "slice": "Slice",
    "avg": "Avg",
    "spatial": "Spatial-only",
    "direct": "Direct",
    "dual_branch": "Dual-branch",
}
_ACTIONS = (
    *("Gaming", "Gesticuling", "Greeting", "LowerStretching", "Patting", "Reacting", "Talking"),
    *("UpperStretching", "Walking"),
)
_KEYS = (
    "MPJPE",
    *(f"MPJPE/joint/{joint}" for joint in JOINTS),
    *(f"MPJPE/action/{action}" for action in _ACTIONS),
)
_ROWS = {  # all; the upper body's joints; the lower body's; the actions
    "fmt": """40.4  11.4 1.3 17.7 32.8 53.1 17.7 34.9 56.6
        41.9 50.6 54.1 61.2 41.7 50.8 57.5 63.0  33.1 31.6 36.9 38.9 29.2 29.6 29.7 44.3 40.9""",
    "slice": """42.8  10.7 2.4 17.3 32.3 60.0 17.6 35.6 65.9
        39.4 51.9 60.0 64.4 40.6 52.8 65.7 68.9  32.9 30.4 34.8 39.2 26.7 30.5 27.4 49.1 40.7""",
    "avg": """42.1  10.6 2.3 18.3 30.5 60.2 18.9 34.1 64.1
        40.1 52.1 57.6 65.8 40.6 51.5 60.2 66.3  31.7 29.7 33.1 40.3 27.7 28.8 27.5 47.4 42.0""",
    "spatial": """52.5  13.1 7.4 20.6 40.1 76.0 19.7 43.3 80.6
        48.6 61.8 74.7 80.7 48.9 61.9 78.4 84.2  42.1 39.1 40.9 50.8 46.9 42.4 35.0 57.7 51.4""",
    "direct": """51.2  14.9 7.0 20.9 38.6 73.2 21.0 38.4 69.3
        46.4 60.2 73.2 81.2 46.5 61.2 80.5 86.2  42.3 39.3 42.6 48.0 46.5 40.2 35.6 55.6 50.8""",
    "dual_branch": """65.7  16.4 3.7 34.9 59.4 89.1 32.6 61.0 86.7
        61.9 79.2 87.4 98.3 61.3 82.3 93.6 103.9  62.5 51.5 53.3 65.6 56.4 67.9 48.7 68.2 68.0""",
}
METRICS = {
    variant: dict(zip(_KEYS, map(float, row.split()), strict=True))
    for variant, row in _ROWS.items()
}

FPS, WINDOW = 30, (5, 5)
LENGTHS = SKIPS = (3, 5, 7)
GRID = {3: (39.1, 47.1, 40.8), 5: (39.5, 40.4, 40.1), 7: (45.2, 46.7, 39.4)}
"""For each skip, at each of `LENGTHS`."""
