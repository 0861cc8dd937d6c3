"""The two open networks whose outputs are the training labels. Neither is shipped."""

from pathlib import Path

import cv2
import numpy as np
import openvino
from geometry import Array

DETECTOR_FILE = "yunet_n_dynamic.onnx"
EMBEDDER_FILE = "face-reidentification-retail-0095.xml"
# One thread a process, so that shards can be made side by side.
OPTIONS = {
    "INFERENCE_NUM_THREADS": 1,
    "ENABLE_CPU_PINNING": False,
    "INFERENCE_PRECISION_HINT": "f32",
}

cv2.setNumThreads(1)


class Detector:
    """YuNet (Wu, Peng and Yu, 2023): the surest face of a picture, with five landmarks."""

    STRIDES = (8, 16, 32)

    def __init__(self, folder: Path, side: int) -> None:
        core = openvino.Core()
        model = core.read_model(folder / DETECTOR_FILE)
        model.reshape([1, 3, side, side])
        self.request = core.compile_model(model, "CPU", OPTIONS).create_infer_request()
        self.side = side

    def __call__(self, bgr: Array) -> tuple[float, Array]:
        """The score, from 0 to 1, and the landmarks in pixels."""
        # The detector misses a face that fills its input.
        margin = self.side // 10
        scale = (self.side - 2 * margin) / max(bgr.shape[:2])
        small = cv2.resize(bgr, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        canvas = np.zeros((self.side, self.side, 3), np.float32)
        canvas[margin : margin + small.shape[0], margin : margin + small.shape[1]] = small
        outputs = self.request.infer({0: canvas.transpose(2, 0, 1)[None]})
        by_stride = [self.decode(outputs, stride) for stride in self.STRIDES]
        scores, points = (np.concatenate(parts) for parts in zip(*by_stride))
        best = scores.argmax()
        size = abs(points[best, 0] - points[best, 3])
        agree = (abs(points - points[best]).mean(1) <= 0.15 * size) & (scores >= 0.8 * scores[best])
        landmarks = np.average(points[agree], 0, scores[agree] + 1e-9)
        return float(scores[best]), (landmarks - margin * (1 + 1j)) / scale

    def decode(self, outputs: dict[str, Array], stride: int) -> tuple[Array, Array]:
        scores = np.sqrt((outputs[f"cls_{stride}"] * outputs[f"obj_{stride}"]).ravel().clip(0, 1))
        row, column = np.divmod(np.arange(len(scores)), self.side // stride)
        offsets = outputs[f"kps_{stride}"].reshape(-1, 5, 2) @ [1, 1j]
        return scores, (offsets + (column + 1j * row)[:, None]) * stride


class Embedder:
    """Intel's face-reidentification-retail-0095.

    It is shown grey faces, so that its labels hold nothing that a student of luma cannot learn.
    """

    LAST_BLOCK = "652"

    def __init__(self, folder: Path) -> None:
        core = openvino.Core()
        model = core.read_model(folder / EMBEDDER_FILE)
        block = next(op for op in model.get_ops() if op.get_friendly_name() == self.LAST_BLOCK)
        model.add_outputs(block.output(0))
        self.request = core.compile_model(model, "CPU", OPTIONS).create_infer_request()

    def __call__(self, grey: Array) -> tuple[Array, Array]:
        """The 256 numbers of a face, and the last block's 128 maps of 8x8."""
        outputs = self.request.infer({0: np.repeat(grey[None, None], 3, 1).astype(np.float32)})
        return outputs[0].ravel(), outputs[1][0]
