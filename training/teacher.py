"""The open network whose embeddings are the embedder's labels. It is not shipped."""

from pathlib import Path

import numpy as np
import openvino
from detector import OPTIONS
from geometry import Array

FILE = "face-reidentification-retail-0095.xml"


class Teacher:
    """Intel's face-reidentification-retail-0095.

    It is shown grey faces, so that its labels hold nothing that a student of luma cannot learn.
    """

    def __init__(self, folder: Path) -> None:
        model = openvino.Core().compile_model(folder / FILE, "CPU", OPTIONS)
        self.request = model.create_infer_request()

    def __call__(self, grey: Array) -> Array:
        """The 256 numbers of a face in the TEACHER window."""
        outputs = self.request.infer({0: np.repeat(grey[None, None], 3, 1).astype(np.float32)})
        return np.asarray(outputs[0].ravel())
