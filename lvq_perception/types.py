"""The values that pass between the stages. `json_codec` turns them into JSON and back."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from lvq_perception.util.arrays import Floats, Pixels

MessageId = str | int | float | None
OBSTACLE, HARMLESS = ROLES = "obstacle", "harmless"
SPOT_CHECK, GROUP, UNCERTAIN, RARE_CLASS = "spot check", "group", "uncertain", "rare class"
"""Why a query is asked."""
NO_OBJECT = "no object"
"""With `crop: objects`, the label that tells the detector of a false box."""
DRIVE_HERE, KEEP_OFF, LAP = "drive here", "keep off", "teaching lap"
"""The labels of lessons about the ground. The first two are given with a box."""
FREE, BLOCKED, UNKNOWN = 255, 0, 127
"""A pixel of a ground mask: known ground; an object or not ground; spoilt or not looked at."""
FIRST, SECOND = 1, 2
"""The cameras. The first looks where the robot drives."""
TOPIC_PREFIXES = {FIRST: "", SECOND: "second/"}
"""What stands between a node's name and the topics about one camera."""
MAX_GROUND_AGE = 2.0
"""Seconds after which a reading of the ground proves nothing, even while the robot stands."""


class Box(NamedTuple):
    """In pixels, from the frame's top left corner."""

    x: int
    y: int
    width: int
    height: int

    @classmethod
    def parse(cls, text: str) -> "Box | None":
        """The box `x,y,width,height`, or None unless that is whole pixels and has an area."""
        numbers = re.fullmatch(",".join([r"\s*([0-9]{1,9})\s*"] * 4), text.strip().strip("[]()"))
        box = numbers and cls(*map(int, numbers.groups()))
        return box if box and box.width and box.height else None

    def cut(self, pixels: Pixels) -> Pixels:
        """The part of the frame inside the box, as a view."""
        return pixels[self.y : self.y + self.height, self.x : self.x + self.width]

    def clipped(self, bounds: "Box") -> "Box | None":
        """The part inside the bounds, or None if there is none."""
        x, y = max(self.x, bounds.x), max(self.y, bounds.y)
        right = min(self.x + self.width, bounds.x + bounds.width)
        bottom = min(self.y + self.height, bounds.y + bounds.height)
        return Box(x, y, right - x, bottom - y) if right > x and bottom > y else None

    def grown(self, by: int) -> "Box":
        """With so many pixels more on each side."""
        return Box(self.x - by, self.y - by, self.width + 2 * by, self.height + 2 * by)

    def iou(self, other: "Box") -> float:
        """The area that both boxes cover, as a share of the area that either covers."""
        common = self.clipped(other)
        area = common.width * common.height if common else 0
        return area / (self.width * self.height + other.width * other.height - area)

    def share_inside(self, other: "Box") -> float:
        """The share of its area that lies in the other."""
        common = self.clipped(other)
        return common.width * common.height / (self.width * self.height) if common else 0.0


class FalseBox(NamedTuple):
    """How like a detection is to a box that was called `no object`."""

    entry: int
    """Of that correction, in the journal."""
    margin: float
    """The cosine, less the one that it needs. From 0 up, it looks like the same thing."""


@dataclass(frozen=True, eq=False)
class Detection:
    """One object in one frame, before it is named."""

    vector: Floats | None
    """The backbone's. None if the object was only followed in this frame."""
    box: Box | None = None
    """None for a ready vector."""
    score: float = 1.0
    cut: bool = False
    """Whether the edge of the frame, or of the region of interest, cuts the object off."""
    overlapped: bool = False
    """Whether another object reaches far into the box."""
    sharpness: float = 1.0
    """Comparable between views of one object. Blur lowers it."""
    track: int = 0
    """Its track's number, if the object is followed by its box."""
    crop: Pixels | bytes | None = None
    """What the backbone saw: a view of the frame, or a JPEG from another machine."""
    patches: Floats | None = None
    """The detector's tokens of the object, in case it is called `no object`."""
    false_box: FalseBox | None = None
    """The nearest false box, if it was compared with any."""
    changed: bool = False
    """Whether its last vector may not tell what the box now holds: the box has grown or looks
    different since, or the detector has missed it, or sees it as one with another."""
    living: bool | None = None
    """Whether this view shows a person or an animal. None if it was not judged."""

    @property
    def looks_false(self) -> bool:
        """Whether it looks like the very box that was called `no object`."""
        return self.false_box is not None and self.false_box.margin >= 0


@dataclass(frozen=True)
class Result:
    """The answer for one frame or vector."""

    label: str | None = None
    """The best guess, even when novel. None: no object, or nothing learnt yet."""
    certainty: float = 0.0
    novel: bool = False
    source: str | None = None
    """`offline` or `online`: the model whose prototype won."""
    box: Box | None = None


@dataclass(frozen=True)
class ObjectResult(Result):
    """The answer for one of a frame's objects."""

    approach: int | None = None
    """The number of its track."""
    approach_label: str | None = None
    """The answer for the mean of the track's good views, which is steadier than `label`."""
    score: float = 0.0
    cut: bool = False
    confirmed: bool = False
    """For a harmless class: it is in plain view, and so like that class that it may be passed."""
    living: bool | None = None
    """Whether it is a person or an animal. None if that cannot be told, as of a ready vector."""


class Flow(NamedTuple):
    """How points on free ground have moved in the picture."""

    since: float
    """The stamp of the earlier frame."""
    points: tuple[tuple[float, float, float, float], ...]
    """Each one's x and y in that frame, and then in this one."""


@dataclass(frozen=True)
class FrameResult:
    """The answer for one frame of a stream."""

    stamp: float
    frame_id: str
    objects: tuple[ObjectResult, ...] = ()
    """The main object first: the nearest, with whole ones before cut ones."""
    size: tuple[int, int] | None = None
    """The frame's width and height. None for a ready vector."""
    fault: str = ""
    """Why the camera may not show what is there. Then a lack of objects means nothing."""
    region: Box | None = None
    """The part of the frame that was searched for all objects. None if no part was."""
    ground: Pixels | None = field(default=None, compare=False, repr=False)
    """The ground mask: (rows, columns) of FREE, BLOCKED or UNKNOWN, over the whole frame at a
    reduced size. It travels on `recognizer/ground`, and not in the JSON."""
    flow: Flow | None = None
    """A few times a second, so that the camera's mounting can be checked."""
    ground_age: float = 0.0
    """Seconds since the frame in which the detector has read the ground and looked for objects."""

    @property
    def main(self) -> ObjectResult:
        """The main object, or an empty answer."""
        return self.objects[0] if self.objects else ObjectResult()


@dataclass(frozen=True)
class Receipt:
    """Proof that a lesson or a correction is on disk."""

    label: str
    frames: int
    entry: int
    """Its number in the journal."""
    repeated: bool = False
    """It was there already, and nothing changed."""


@dataclass(frozen=True)
class Reply:
    """What the sender of a label or a command is told: a receipt, or else an error."""

    id: MessageId
    receipt: Receipt | None = None
    error: str = ""
    label: str | None = None
    """With an error, the label that was refused."""
    approach: int | None = None
    """The track that was learnt."""
    replaced: str = ""
    """The track's earlier label, if this one took its place."""
    warning: str = ""
    ignored: tuple[str, ...] = ()
    """Keys of the message that have no meaning here."""


@dataclass(frozen=True)
class Query:
    """A track that the robot would like a label for."""

    approach: int
    start: float | None
    end: float | None
    """The stamps of its first and last frame, if the camera sets stamps."""
    label: str | None
    """The robot's guess."""
    certainty: float
    novel: bool
    thumbnail: bytes = b""
    reason: str = UNCERTAIN
    """`spot check`: drawn at random. `group`: it stands for several like tracks. `uncertain`.
    `rare class`: it seems to be of a class that has too few lessons."""
    like: tuple[int, ...] = ()
    """For a group, the numbers of the other tracks in it."""


@dataclass(frozen=True)
class LearnerStatus:
    """How much has been learnt."""

    classes: int
    lessons: int
    prototypes: int
    alpha: float | None
    """In `mode: paper`, the weight of the correcting metric."""


@dataclass(frozen=True)
class ClassInfo:
    """One class that the robot knows."""

    label: str
    approaches: int
    offline_approaches: int
    hit_rate: float | None
    """The share of frames that were named rightly just before its last ten lessons."""
    thumbnail: bytes = b""
    role: str = OBSTACLE
    accuracy: float | None = None
    """The estimated share of its frames that are named rightly. None until it is calibrated."""
    confused_with: tuple[str, ...] = ()
    """The labels that it is taken for, the likeliest first."""
