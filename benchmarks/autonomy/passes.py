"""Passes: what the front end made of one object on a drive, recorded once and replayed often."""

import hashlib
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lvq_perception.data.drive import Drive, TrueObject, World, shuffled
from lvq_perception.evaluation.simulated_robot import MIN_IOU
from lvq_perception.profile.files import pack, unpack
from lvq_perception.settings import Tracking
from lvq_perception.tracking.frames import Frame, Scene
from lvq_perception.tracking.scene_reader import SceneReader
from lvq_perception.types import Box, Detection
from lvq_perception.util.arrays import Floats, State
from lvq_perception.util.atomic import write_whole
from lvq_perception.util.places import cache_folder
from lvq_perception.util.progress import Progress, silent
from lvq_perception.vision.extractor import Extractor

RATE, SIZE = 15.0, (640, 480)
_MAX_KINDS, _FOUND_FRAMES = 14, 5
_Seen = tuple[list[TrueObject], Scene]


@dataclass(frozen=True, eq=False)
class Pass:
    """One object's time in view, with any false boxes of that time."""

    label: str
    frames: list[list[Detection]]
    hits: list[int]
    """For each frame, which of its detections is on the object, or -1."""
    recognised: Sequence[float | None] = ()
    """For each frame, the share of the way ahead that is known ground."""

    @classmethod
    def of_vectors(cls, label: str, vectors: Floats) -> "Pass":
        """An approach that a data set has cut."""
        return cls(label, [[Detection(each)] for each in vectors], [0] * len(vectors))

    @property
    def is_found(self) -> bool:
        """Whether the crop had a box on the whole object for long enough to label it."""
        pairs = zip(self.frames, self.hits, strict=True)
        return sum(hit >= 0 and not frame[hit].cut for frame, hit in pairs) >= _FOUND_FRAMES

    @property
    def is_living(self) -> bool:
        """Whether most views take it for a person or an animal, as they do a toy cow."""
        seen = [frame[hit] for frame, hit in zip(self.frames, self.hits, strict=True) if hit >= 0]
        votes = [each.living for each in seen if each.living is not None]
        return 2 * sum(votes) > len(votes)

    @cached_property
    def views(self) -> Floats:
        """The vectors that show the object whole, or failing those, at all. There may be none."""
        seen = [frame[hit] for frame, hit in zip(self.frames, self.hits, strict=True) if hit >= 0]
        named = [each for each in seen if each.vector is not None]
        return np.array([each.vector for each in [d for d in named if not d.cut] or named])


def record(
    world: World, extractor: Extractor, split: str, each: int, progress: Progress = silent
) -> list[Pass]:
    """So many passes of each of about a dozen kinds, from one gapless drive. They are cached.

    With the detector, up to three objects are in view at once. The other crops get one.
    """
    kinds = world.labels[:: -(-len(world.labels) // _MAX_KINDS)] + (
        world.strangers if split == "test" else ()
    )
    in_view = 1 if extractor.detector is None else 3
    drive = Drive(world, shuffled(kinds, each * len(kinds)), split=split, in_view=in_view)
    # The boxes of the drive's first seconds change with the world and with the front end.
    first = (scene for _, scene in _look(drive, extractor, range(30)))
    probe = [(s.recognised, [(d.box, d.changed, d.score) for d in s.detections]) for s in first]
    name = f"{extractor.backbone.identity} {extractor.crop} {kinds} {split} {each} {probe}"
    path = cache_folder() / "passes" / f"{hashlib.sha256(name.encode()).hexdigest()[:16]}.npz"
    if not path.exists():
        frames = progress(range(len(drive)), f"Recording {split} passes, crop {extractor.crop}")
        state = _arrays(list(_look(drive, extractor, frames)))
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, pack(state))
    return _passes(unpack(path.read_bytes()), [placed.label for placed in drive.objects])


def _look(drive: Drive, extractor: Extractor, frames: Iterable[int]) -> Iterator[_Seen]:
    read, settings = SceneReader(extractor, itertools.count(1).__next__), Tracking()
    for number in frames:
        stamp, pixels, truth = drive[number]
        scene = read(Frame(stamp, "camera", pixels, run=1, time=stamp), pixels, settings, ())
        found = [replace(each, crop=None, patches=None) for each in scene.detections]
        yield truth, Scene(found, recognised=scene.recognised)


def _arrays(log: Sequence[_Seen]) -> State:
    """One row for each detection. A track goes to the object that it was mostly on, and a false
    one to the object that entered last."""
    rows, vectors = [], []
    keys: dict[int, int] = {0: 0}
    owners: dict[int, Counter[int]] = defaultdict(Counter)
    latest = 0
    for frame, (truth, scene) in enumerate(log):
        latest = max([latest, *(each.id for each in truth)])
        for seen in scene.detections:
            assert seen.box is not None
            overlap, on = max(((seen.box.iou(t.box), t.id) for t in truth), default=(0.0, 0))
            key = keys.setdefault(seen.track, len(keys))
            owners[key][on if overlap >= MIN_IOU else latest] += 1
            flags = seen.cut, seen.overlapped, seen.sharpness, seen.changed, seen.vector is not None
            hit = on if overlap >= MIN_IOU else -1
            rows.append([latest, frame, hit, key, *seen.box, seen.score, *flags, seen.living])
            vectors += [] if seen.vector is None else [seen.vector]
    for row in rows:
        row[0] = owners[int(row[3])].most_common(1)[0][0] if row[3] else row[0]
    spans = [(each.id, frame) for frame, (truth, _) in enumerate(log) for each in truth]
    return {
        "rows": np.array(rows, float),
        "vectors": np.array(vectors),
        "spans": np.array(spans),
        "recognised": np.array([scene.recognised for _, scene in log], float),
    }


def _passes(state: State, labels: Sequence[str]) -> list[Pass]:
    frames: list[dict[int, list[tuple[Detection, bool]]]] = [defaultdict(list) for _ in labels]
    for owner, frame in state["spans"].tolist():
        frames[owner][frame] = []
    vectors = iter(state["vectors"])
    for owner, frame, hit, key, *rest in state["rows"]:
        *box, score, cut, overlapped, sharpness, changed, named, living = rest
        vector, flags = next(vectors) if named else None, (bool(cut), bool(overlapped))
        seen = Detection(vector, Box(*map(int, box)), score, *flags, sharpness, int(key))
        seen = replace(
            seen, changed=bool(changed), living=None if np.isnan(living) else bool(living)
        )
        frames[int(owner)][int(frame)].append((seen, hit == owner))
    passes, shares = [], [None if np.isnan(s) else s for s in state["recognised"].tolist()]
    for label, by_number in zip(labels, frames, strict=True):
        span = range(min(by_number), max(by_number) + 1)
        shown = [by_number[n] for n in span]
        hits = [next((n for n, (_, hit) in enumerate(each) if hit), -1) for each in shown]
        found = [[seen for seen, _ in each] for each in shown]
        passes.append(Pass(label, found, hits, [shares[n] for n in span]))
    return passes
