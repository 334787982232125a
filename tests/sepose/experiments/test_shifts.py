import json

import numpy as np
import pytest
from PIL import Image

from sepose.cli import main
from sepose.motion.media.images import write_image
from sepose.synthetic.walk import render_walk
from tests.support import refusal, run

AWKWARD = "_$\\x$ é"


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    write_image(folder / "walker.png", render_walk(1.0)[0])
    write_image(folder / "nobody.png", np.zeros((64, 64, 3), np.uint8))
    (folder / "damaged.jpg").write_bytes(b"no image")
    return folder


def test_a_folder_with_the_default_models(photos, tmp_path):
    with pytest.warns(UserWarning) as warned:
        run("shifts", photos, "-o", tmp_path)
    said = "\n".join(str(warning.message) for warning in warned)
    assert "nobody.png: nobody was found" in said and "damaged.jpg: the image is damaged" in said
    report = json.loads((tmp_path / "shifts.json").read_text())
    medians = {m["name"]: m["ee"]["window(1-8)"]["median"] for m in report["models"]}
    assert list(medians) == ["stock", "APS", "locked"]
    assert medians["locked"] < 0.1 * medians["stock"]
    assert report["fixed_pose"]["curves"]["window"]["3"] == pytest.approx(3 * 2**0.5, abs=1e-3)
    assert {file.name for file in tmp_path.glob("*.png")} == {"shifts.png", "walker.png.png"}


def test_one_photo_with_a_named_model_and_a_box(photos, checkpoint, tmp_path):
    box = (20, 20, 200, 300)
    flags = ("--model", AWKWARD, "demo_sepose", checkpoint, "--box", *box, "-o", tmp_path)
    run("shifts", photos / "walker.png", *flags)
    (model,) = json.loads((tmp_path / "shifts.json").read_text())["models"]
    assert model["ee"]["circular(1-8)"]["mean"] < 0.001 < model["ee"]["window(1-8)"]["mean"]
    assert Image.open(tmp_path / "shifts.png").width > 1000
    assert "exists already" in refusal(main, "shifts", photos / "walker.png", *flags)


def test_bad_input_is_named(photos, tmp_path):
    def message(source, *flags):
        return refusal(main, "shifts", source, "-o", tmp_path / "out", *flags)

    assert "no such photo" in message(photos / "absent.jpg")
    assert "holds no images" in message(tmp_path)
    assert "mixed with the photos" in message(photos, "-o", photos)
    starter = ("--model", "a", "starter", "starter")
    assert "--box is not" in message(photos / "nobody.png", *starter, "--box", 70, 0, 90, 50)
