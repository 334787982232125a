"""Writing people as COCO keypoints."""

import json
from collections.abc import Sequence
from pathlib import Path

from sepose.training.labels.coco import tidied
from sepose.training.labels.images import upright_size
from sepose.training.labels.labelled import Labels
from sepose.training.labels.picture import Example


def write_coco(
    path: Path,
    people: Sequence[Example],
    joints: Sequence[str],
    links: Sequence[tuple[int, int]],
    images: Path,
) -> None:
    """The images are named from the folder `images`."""
    files = dict.fromkeys(Path(person.image) for person in people)
    numbers = {file: number for number, file in enumerate(files, 1)}
    skeleton = [[a + 1, b + 1] for a, b in links]
    document = {
        "images": [
            {"id": number, "file_name": file.relative_to(images).as_posix()}
            for file, number in numbers.items()
        ],
        "annotations": [
            {
                "image_id": numbers[Path(image)],
                "bbox": [*box[:2].tolist(), *(box[2:] - box[:2]).tolist()],
                "keypoints": points.ravel().tolist(),
            }
            for image, box, points in people
        ],
        "categories": [{"id": 1, "name": "subject", "keypoints": [*joints], "skeleton": skeleton}],
    }
    tidied(Labels(path, document), lambda name: upright_size(images / name))
    path.write_text(json.dumps(document))
