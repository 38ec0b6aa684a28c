"""The passes that the node's times are set against, YOLO11n's among them."""

import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.speed.workload import Workload
from lvq_perception.tracking.ground_tracker import GroundTracker
from lvq_perception.util.arrays import Pixels
from lvq_perception.util.errors import LvqError
from lvq_perception.vision.backbones import DEFAULT_BACKBONE, load_backbone, provider_for
from lvq_perception.vision.crop import OBJECTS, parse_crop
from lvq_perception.vision.extractor import Extractor, view_of
from lvq_perception.vision.runtime import open_session

NO_YOLO = (
    "set LVQ_YOLO to the file of `yolo export model=yolo11n.pt format=onnx imgsz=480,640`, "
    "from Ultralytics"
)
_YOLO_INPUT = [1, 3, 480, 640]


class Passes(NamedTuple):
    """Median milliseconds of processor time."""

    detector: float
    """From a frame to its boxes and its ground."""
    whole_frame: float
    """The default backbone on the whole frame, as with `crop: full`."""
    yolo: float | None = None
    """The bare call, without converting the frame or suppressing boxes."""


class Yardsticks:
    """They take turns, on the node's device and threads."""

    def __init__(self, load: Workload) -> None:
        runtime = load.runtime
        backbone = load_backbone(DEFAULT_BACKBONE, **vars(runtime))
        ground = GroundTracker(Extractor(backbone, parse_crop(OBJECTS), runtime))
        self._works: list[Callable[[Pixels], object]] = [
            lambda pixels: ground.start_pass()(pixels, view_of(pixels)),
            backbone,
        ]
        if path := os.environ.get("LVQ_YOLO"):
            yolo = open_session(Path(path), provider_for(runtime.device), runtime.threads)
            if (given := yolo.get_inputs()[0]).shape != _YOLO_INPUT:
                raise LvqError(f"{path} takes {given.shape}; {NO_YOLO}")
            feed = {given.name: np.random.default_rng(0).random(_YOLO_INPUT, np.float32)}
            self._works.append(lambda pixels: yolo.run(None, feed))
        self._times: list[list[float]] = []

    def time(self, frames: Sequence[Pixels]) -> None:
        """One more turn for each of these frames. Call it between the node's runs."""
        self._times += [[_processor_ms(work, pixels) for work in self._works] for pixels in frames]

    def medians(self) -> Passes:
        """Of all turns."""
        return Passes(*np.median(self._times, axis=0).tolist())


def _processor_ms(work: Callable[[Pixels], object], pixels: Pixels) -> float:
    start = time.process_time()
    work(pixels)
    return 1000 * (time.process_time() - start)
