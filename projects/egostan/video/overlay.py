"""A frame with its keypoints, beside its 3D skeleton."""

import cv2
import numpy as np

HEIGHT = 480
_METRES_SHOWN = 2.4
_VIEWS = {"front": (0, 0, -1), "side": (1, 0, 0)}  # the upright direction that points right


def beside_skeleton(
    image: np.ndarray, keypoints: np.ndarray, upright_pose: np.ndarray, skeleton: dict
) -> np.ndarray:
    """`image` with (J, 2) keypoints, then two views of a (J, 3) pose: X ahead, Y up and Z right."""
    zoom = HEIGHT / image.shape[0]
    size = (round(image.shape[1] * zoom), HEIGHT)
    panels = [cv2.resize(image, size, interpolation=cv2.INTER_AREA)]
    _draw(panels[0], (keypoints + 0.5) * zoom - 0.5, skeleton)
    # The root is the neck or the hip, so the view hangs from it accordingly.
    root_row = HEIGHT * (0.5 if skeleton["dataset_name"] == "h36m" else 0.28)
    for name, rightward in _VIEWS.items():
        panel = np.full((HEIGHT, HEIGHT * 2 // 3, 3), 250, np.uint8)
        flat = np.column_stack([upright_pose @ rightward, -upright_pose[:, 1]])
        _draw(panel, flat * HEIGHT / _METRES_SHOWN + (panel.shape[1] / 2, root_row), skeleton)
        cv2.putText(
            panel, name, (10, 24), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (90, 90, 90), 1, cv2.LINE_AA
        )
        panels.append(panel)
    return np.hstack(panels)


def _draw(panel: np.ndarray, pixels: np.ndarray, skeleton: dict) -> None:
    points = {
        joint: pixel.clip(-HEIGHT, 4 * HEIGHT).round().astype(int).tolist()
        for joint, pixel in enumerate(pixels)
        if np.isfinite(pixel).all()
    }
    colours = skeleton["skeleton_link_colors"][:, ::-1].tolist()
    for (a, b), colour in zip(skeleton["skeleton_links"], colours, strict=True):
        if a in points and b in points:
            cv2.line(panel, points[a], points[b], colour, 3, cv2.LINE_AA)
    for point in points.values():
        cv2.circle(panel, point, 3, (60, 60, 60), -1, cv2.LINE_AA)
