import cv2
import numpy as np


def save_opencv(path, lens, **changes):
    """A calibration as OpenCV itself writes one."""
    matrix = np.vstack([np.column_stack([np.diag(lens.focal_length), lens.centre]), [0, 0, 1]])
    entries = {"image_width": lens.size[0], "image_height": lens.size[1], "camera_matrix": matrix}
    entries["distortion_coefficients"] = np.array([lens.distortion])
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    for name, value in (entries | changes).items():
        storage.write(name, value)
    storage.release()
    return path
