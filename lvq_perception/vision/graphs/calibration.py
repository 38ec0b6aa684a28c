"""The ranges of a network's feature maps, which int8 convolutions need to know beforehand.

They are measured on seeded synthetic images, so that an int8 backbone is the same on every robot.
"""

import cv2
import numpy as np
import onnxruntime
from onnx import ModelProto

from lvq_perception.util.arrays import Pixels

_IMAGES, _DISCS = 12, 400
_HEADROOM = 1.25


def measure_ranges(model: ModelProto, size: int) -> list[tuple[float, float]]:
    """The lowest and highest value to expect in each of the model's outputs. Zero lies between."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), options, ["CPUExecutionProvider"]
    )
    extremes = np.array(
        [
            [
                (m.min(), m.max())
                for m in session.run(None, {"pixels": _dead_leaves(seed, size)[None]})
            ]
            for seed in range(_IMAGES)
        ]
    )
    lows, highs = (
        extremes[..., 0].min(axis=0, initial=0),
        extremes[..., 1].max(axis=0, initial=1e-6),
    )
    return list(zip(_HEADROOM * lows, _HEADROOM * highs, strict=True))


def _dead_leaves(seed: int, size: int) -> Pixels:
    """Discs of all sizes that hide each other: a classic stand-in for photographs."""
    random = np.random.RandomState(seed)  # Its stream is the same in every NumPy.
    image = np.full((size, size, 3), 128, np.uint8)
    radii = size * np.geomspace(0.5, 0.01, _DISCS // (1 + seed % 4) ** 2)
    for radius in radii:
        centre, colour = random.randint(0, size, 2), random.randint(0, 256, 3)
        cv2.circle(image, centre.tolist(), int(radius), colour.tolist(), cv2.FILLED, cv2.LINE_AA)
    return image
