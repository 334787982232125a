import numpy as np
import pytest

import sepose
from tests.sepose.motion.analysis.people import save, stepping
from tests.sepose.motion.jobs.studies import TIMES


@pytest.fixture
def no_plots(monkeypatch):
    monkeypatch.setattr("sepose.motion.results.plots.plot_trajectories", lambda *_: None)


@pytest.fixture
def walk(tmp_path):
    return save(tmp_path / "study/a", TIMES, stepping(TIMES), stepping(TIMES) / 2 + 900)


@pytest.fixture
def predict(monkeypatch):
    def model(image, boxes):
        return np.array([[[10, 10, 1], [50, 40, 1]]] * len(boxes))

    predictor = sepose.Predictor(model, joints=["nose", "neck"], steady=False)
    monkeypatch.setattr("sepose.cli.predict._predictor", lambda options: predictor)
    return ("predict", "--box", 10, 10, 50, 40, "--no-overlay", "--analyse", "-o")
