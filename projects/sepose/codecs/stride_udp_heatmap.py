"""UDP's decoder, for maps that lie on the network's own stride."""

import numpy as np
from mmpose.codecs import UDPHeatmap
from mmpose.registry import KEYPOINT_CODECS


@KEYPOINT_CODECS.register_module()
class StrideUDPHeatmap(UDPHeatmap):
    """`UDPHeatmap` with cells W/w pixels apart, for a crop made without `use_udp`.

    UDP's own lattice would add a scale error to a comparison of decoders on one checkpoint.
    """

    def __init__(
        self,
        input_size: tuple[int, int],
        heatmap_size: tuple[int, int],
        sigma: float,
        blur_kernel_size: int = 11,
    ) -> None:
        super().__init__(input_size, heatmap_size, sigma=sigma, blur_kernel_size=blur_kernel_size)
        self.scale_factor = self.decoded_cell_size = np.array(input_size) / heatmap_size

    def decode(self, encoded: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        keypoints, scores = super().decode(encoded)
        cells = np.array(self.heatmap_size)
        return keypoints * (cells - 1) / cells, scores
