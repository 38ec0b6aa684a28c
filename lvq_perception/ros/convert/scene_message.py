"""The objects of one frame on their way from a feature node to a recognizer.

With `crop: objects`, `features` carries one row of bytes (`8UC1`) in place of a vector: an `.npz`
archive of the arrays below. Both ends must be of the same release.
"""

from collections.abc import Mapping

import numpy as np
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from lvq_perception.profile.files import pack, unpack
from lvq_perception.ros.convert.messages import bytes_message
from lvq_perception.tracking.frames import Scene
from lvq_perception.types import MAX_GROUND_AGE, Box, Detection, FalseBox, Flow
from lvq_perception.util import limits
from lvq_perception.util.arrays import State
from lvq_perception.util.errors import LvqError
from lvq_perception.vision.corrections import Correction
from lvq_perception.vision.extractor import picture_of


def scene_message(scene: Scene, header: Header) -> Image:
    """Each object's track, box and flags, and its vector, crop and patches if it was named; and
    the ground."""
    rows = [
        (d.track, *(d.box or ()), d.score, d.cut, d.overlapped, d.sharpness, d.changed)
        for d in scene.detections
    ]
    state: State = {"size": np.array(scene.size), "objects": np.array(rows, float)}
    if scene.region:
        state["region"] = np.array(scene.region)
    if scene.ground is not None:
        state |= {"ground": scene.ground, "recognised": np.array(scene.recognised)}
        state["ground_age"] = np.array(scene.ground_age)
    if scene.flow:
        state |= {"since": np.array(scene.flow.since), "flow": np.array(scene.flow.points)}
    for n, each in enumerate(scene.detections):
        if each.vector is not None and each.patches is not None:
            crop = np.frombuffer(picture_of(each.crop) or b"", np.uint8)
            state |= {f"vector{n}": each.vector, f"crop{n}": crop, f"patches{n}": each.patches}
        if each.living is not None:
            state[f"living{n}"] = np.array(each.living)
        if each.false_box:
            state[f"false{n}"] = np.array(each.false_box)
    return bytes_message(pack(state), header)


def scene_of(message: Image) -> Scene:
    """The inverse of `scene_message`."""
    try:
        state = unpack(bytes(message.data))
        rows = state["objects"][: limits.OBJECTS_PER_FRAME]
        if not np.isfinite(rows).all():
            raise ValueError("a number is not finite")
        detections = [
            Detection(
                state.get(f"vector{n}"),
                Box(*map(int, box)),
                score,
                bool(cut),
                bool(overlapped),
                sharpness,
                max(int(key), 1),
                state[f"crop{n}"].tobytes() if f"crop{n}" in state else None,
                state.get(f"patches{n}"),
                _false_box(*state[f"false{n}"]) if f"false{n}" in state else None,
                bool(changed),
                bool(state[f"living{n}"]) if f"living{n}" in state else None,
            )
            for n, (key, *box, score, cut, overlapped, sharpness, changed) in enumerate(
                rows.tolist()
            )
        ]
        width, height = map(int, state["size"])
        region = Box(*map(int, state["region"])) if "region" in state else None
        ground = state.get("ground")
        if ground is not None and (ground.dtype != np.uint8 or ground.ndim != 2 or not ground.size):
            raise ValueError("its ground is no mask")
        recognised = float(np.nan_to_num(state.get("recognised", 0.0)).clip(0, 1))
        points = tuple(map(tuple, state.get("flow", np.zeros(0)).reshape(-1, 4).tolist()))
        flow = Flow(float(state["since"]), points) if points else None
        age = float(np.nan_to_num(state.get("ground_age", 0.0), nan=MAX_GROUND_AGE))
    except Exception as error:  # zipfile and NumPy have a dozen ways to fail on garbage.
        raise LvqError(
            f"`features` carries no objects of a feature node ({error}); "
            "send one row of 32FC1, or set `input` to raw for a camera"
        ) from None
    return Scene(detections, (width, height), None, region, ground, recognised, flow, age)


def corrections_message(corrections: Mapping[int, Correction]) -> Image:
    """What the detector was taught, by journal entry, for the feature node that runs it."""
    state: State = {}
    for entry, (rows, pictures) in corrections.items():
        state[f"{entry}"] = rows
        state |= {f"{entry}.{n}": np.frombuffer(jpeg, np.uint8) for n, jpeg in enumerate(pictures)}
    return bytes_message(pack(state), Header())


def corrections_of(message: Image) -> dict[int, Correction]:
    """The inverse of `corrections_message`."""
    corrections: dict[int, Correction] = {}
    try:
        for name, array in unpack(bytes(message.data)).items():
            entry, is_picture, _ = name.partition(".")
            rows, pictures = corrections.get(int(entry), (array, ()))
            more = [array.tobytes()] if is_picture else []
            corrections[int(entry)] = Correction(rows, [*pictures, *more])
    except Exception as error:  # As above.
        raise LvqError(f"the detector's corrections cannot be read ({error})") from None
    return corrections


def _false_box(entry: float, margin: float) -> FalseBox:
    return FalseBox(int(entry), float(margin))
