"""Pipeline steps for a window of frames."""

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from mmpose.datasets import PackPoseInputs
from mmpose.registry import KEYPOINT_CODECS, TRANSFORMS

from sepose.errors import InputError


@TRANSFORMS.register_module()
class CropFrames(BaseTransform):
    """Keep some columns of each frame, and stretch them to the model's input.

    Required keys: `img` (a list); optionally `keypoints`.
    Added keys: `bbox`, `input_size`, `input_center`, `input_scale`, `transformed_keypoints`.
    Modified keys: `img`; `keypoints`, into the pixels of the frame as it is stored.

    Args:
        input_size: the model's (width, height).
        frame_size: the camera's (width, height), in which `columns` and the labels are given.
            Frames may have been resized, as long as they keep its shape.
        columns: the (start, stop) to keep. By default, all.
    """

    def __init__(
        self,
        input_size: tuple[int, int],
        frame_size: tuple[int, int],
        columns: tuple[int, int] | None = None,
    ) -> None:
        self.input_size, self.frame_size = tuple(input_size), frame_size
        self.columns = columns or (0, frame_size[0])

    def transform(self, results: dict) -> dict:
        crops = []
        for frame in results["img"]:
            height, width = frame.shape[:2]
            zoom = width / self.frame_size[0]
            if abs(height - zoom * self.frame_size[1]) > 1.5:
                raise InputError(
                    f"{results['img_path']}: a frame of {width}×{height} does not have the shape "
                    f"of this model's camera, {self.frame_size[0]}×{self.frame_size[1]}. "
                    "For another fisheye camera, give its calibration to `egostan predict --camera`"
                )
            start, stop = (round(column * zoom) for column in self.columns)
            crops.append(
                cv2.resize(frame[:, start:stop], self.input_size, interpolation=cv2.INTER_AREA)
            )
        corner, size = np.array([[start, 0], [stop - start, height]], np.float32)
        results |= {
            "img": crops,
            "bbox": np.concatenate([corner, corner + size])[None],
            "input_size": self.input_size,
            "input_center": corner + size / 2,
            "input_scale": size,
        }
        if "keypoints" in results:
            results["keypoints"] = results["keypoints"] * zoom
            results["transformed_keypoints"] = (
                (results["keypoints"] - corner) / size * self.input_size
            )
        return results


@TRANSFORMS.register_module()
class GenerateFrameTargets(BaseTransform):
    """Draw the heatmaps of the last frame, or of all. A joint out of view gets an empty one.

    Required keys: `transformed_keypoints`, `keypoints_visible`.
    Added keys: `heatmaps` (frames × joints, h, w), `keypoint_weights` (1, frames × joints).

    Args:
        encoder: a heatmap codec.
        all_frames: for a model that has heatmaps for every frame.
        round_centres: centre each Gaussian on the nearest cell, as the released code does.
        blank_off_map: draw nothing for a joint over 1.5 cells above or left of the map, and move a
            nearer one onto it, as the released code does. Otherwise, its tail is drawn.
    """

    def __init__(
        self,
        encoder: dict,
        all_frames: bool = False,
        round_centres: bool = False,
        blank_off_map: bool = False,
    ) -> None:
        self.encoder = KEYPOINT_CODECS.build(encoder)
        self.frames = slice(None) if all_frames else slice(-1, None)
        self.round_centres, self.blank_off_map = round_centres, blank_off_map

    def transform(self, results: dict) -> dict:
        keypoints = results["transformed_keypoints"][self.frames].reshape(1, -1, 2)
        labelled = results["keypoints_visible"][self.frames].reshape(1, -1)
        drawn = labelled
        if self.blank_off_map:
            drawn = labelled * (keypoints / self.encoder.scale_factor > -1.5).all(-1)
            keypoints = keypoints.clip(min=0)
        if self.round_centres:
            keypoints = np.round(keypoints / self.encoder.scale_factor) * self.encoder.scale_factor
        heatmaps = self.encoder.encode(keypoints, drawn)["heatmaps"]
        return results | {"heatmaps": heatmaps, "keypoint_weights": labelled}


@TRANSFORMS.register_module()
class PackWindowInputs(PackPoseInputs):
    """Pack (T, 3, H, W) frames with the last one's labels, `keypoints_3d` among them."""

    instance_mapping_table = {
        **PackPoseInputs.instance_mapping_table,
        "keypoints_3d": "keypoints_3d",
    }

    meta_keys: tuple[str, ...]

    def __init__(self) -> None:
        super().__init__()
        self.meta_keys = (*self.meta_keys, "action", "hidden")

    def transform(self, results: dict) -> dict:
        last = {
            key: results[key][-1:] for key in ("keypoints", "keypoints_visible") if key in results
        }
        return super().transform({"bbox_score": np.ones(1, np.float32), **results, **last})
