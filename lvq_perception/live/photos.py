"""Lessons from a photo that did not come from the robot's camera."""

from dataclasses import replace

from lvq_perception.json_codec.review import ReviewCommand
from lvq_perception.profile.corrections import receipt_of
from lvq_perception.recognizer import Recognizer
from lvq_perception.types import FrameResult, Reply
from lvq_perception.util.arrays import Pixels
from lvq_perception.util.errors import LvqError
from lvq_perception.vision.decoding import decode_compressed

_FOUND = 0.5
"""The IoU from which a box is one that the detector has found by itself."""


def detect_in_photo(recognizer: Recognizer, photo: bytes) -> FrameResult:
    """The photo's objects, the main one first."""
    pixels = _pixels(recognizer, photo)
    return FrameResult(0.0, "", tuple(recognizer.detect(pixels)), pixels.shape[1::-1])


def teach_photo(recognizer: Recognizer, command: ReviewCommand) -> Reply:
    """Learn what is in the box, or else the main object. A missed one corrects the detector."""
    if done := recognizer.history.requests.get(command.key):
        return Reply(command.id, receipt_of(done, done.frames, repeated=True))
    pixels = _pixels(recognizer, command.photo)
    if (box := command.box) is None:
        lesson = recognizer.lesson(command.label, [pixels])
    else:
        lesson = recognizer.boxed_lesson(command.label, pixels, box)
        if any(each.box and each.box.iou(box) >= _FOUND for each in recognizer.detect(pixels)):
            lesson = replace(lesson, missed=None)
    return Reply(command.id, recognizer.teach_all([replace(lesson, request=command.key)])[0])


def _pixels(recognizer: Recognizer, photo: bytes) -> Pixels:
    if not recognizer.header.backbone_identity:
        raise LvqError("this robot takes ready vectors and has no backbone to look at a photo")
    return decode_compressed(photo)
