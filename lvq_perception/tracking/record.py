"""What is known of a track: its best views, its answer, and its evidence."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field

from lvq_perception.tracking.evidence import CUT, OVERLAPPED, WHOLE, EvenSample, EvidenceLog
from lvq_perception.tracking.living_votes import LivingVotes
from lvq_perception.types import Detection, ObjectResult
from lvq_perception.util.arrays import Floats, Pixels
from lvq_perception.vision.extractor import picture_of

MAX_SAMPLES_PER_TRACK = 400
_ENTERING = 2.0
"""Seconds for which a cut object is expected to become whole. Then it counts as always cut."""
_BLURRED = 0.6
"""A view is blurred if its sharpness is below this share of the track's usual."""
_WEIGHTS = {CUT: 0.05, OVERLAPPED: 0.6, WHOLE: 1.0}
_LARGE = 0.15
"""The share of the frame above which an object that stays cut counts like an overlapped one. It
is no sliver, and may never fit."""
_SPECK = 0.01
"""The share of the frame that a speck stays below: 55 pixels square of 640 × 480."""
_STEADY_SECONDS, _STEADY_FRAMES = 0.6, 4
"""A box that lasts less than this may be a false one, and weighs less."""
_FLICKER = 0.1
"""The most that a box weighs which a video shows only for a moment, whatever its score, or that
may be a piece of another object."""
_HYSTERESIS = 0.05
"""How far a hidden track's likeness to its false box may drop before it is reported again."""


class Picture:
    """A view of a frame that becomes a small JPEG when it is first asked for, and so lets go of
    the frame. Without one, `elsewhere` gives the JPEG that a feature node has sent."""

    def __init__(self, crop: Pixels | bytes | None, elsewhere: Callable[[], bytes]) -> None:
        self._crop, self._elsewhere = crop, elsewhere

    def __call__(self) -> bytes:
        """The JPEG, which is empty if there is none."""
        self._crop = jpeg = picture_of(self._crop)
        return jpeg or self._elsewhere()


@dataclass(frozen=True, eq=False)
class Sample:
    """One view of an object that the backbone has seen, kept for a label that may come."""

    stamp: float
    epoch: int
    approach: int
    evidence: int
    """The id of the evidence that it has gone into."""
    vector: Floats
    picture: Picture
    patches: Floats | None = None
    order: int = field(default_factory=itertools.count().__next__)


@dataclass(frozen=True, eq=False)
class TrackSnapshot:
    """A `TrackRecord` as it stood at one moment, for other threads."""

    number: int
    followed: bool
    samples: tuple[Sample, ...]
    views: int
    """How many samples it has taken, of which it keeps an even choice."""
    best: Sample | None
    weight: float
    """Of its evidence."""
    share: float
    """Of the frame, that its box has covered at most."""
    seconds: float
    """For which it has been in view."""
    living: bool = False


@dataclass(eq=False)
class TrackRecord:
    """Only its camera's thread has it. Its number is the `approach` of results."""

    number: int
    evidence: EvidenceLog = field(default_factory=EvidenceLog)
    followed: bool = False
    """Whether it is followed by its box. Then all its views are known to show one object, and it
    keeps only the best kind: whole before overlapped before cut, and sharp before blurred."""
    samples: EvenSample[Sample] = field(default_factory=lambda: EvenSample(MAX_SAMPLES_PER_TRACK))
    latest: Sample | None = None
    best: Sample | None = None
    """The sample to show to a person: whole, large and sharp."""
    mean: Floats | None = None
    """Of all samples, as the learner sees them."""
    quality: int = CUT
    """Of its samples."""
    answer: ObjectResult = field(default_factory=lambda: ObjectResult(novel=True))
    answered_at: tuple[int, int, float, Sample | None] = (0, 0, 0.0, None)
    """The journal's length, the calibration, `max_risk` and the latest sample at its answer."""
    began: float = 0.0
    seen: float = 0.0
    """The stream time of its first and its latest frame."""
    in_video: bool = False
    """Whether it began in the midst of closely spaced frames, where a real object lasts."""
    is_attached: bool = False
    """Whether it began at another track's box, in the middle of the view, and has touched one ever
    since. The detector now and then splits a handle or a spout off an object."""
    leaving: bool = False
    """Whether the latest view is only a remnant at the frame's edge, which is not taken in."""
    is_current: bool = False
    """Whether its latest sample is also the backbone's latest view of it."""
    hidden_by: int = 0
    """The `no object` entry that it looks like, if any."""
    obstacle_at: int = -1
    """The length of the journal when it was last named as a taught obstacle."""
    living: LivingVotes = field(default_factory=LivingVotes)
    _share: float = 0.0
    _sharpness: float = 0.0
    _merit: tuple[int, float] = (CUT, 0.0)

    @property
    def is_entering(self) -> bool:
        """Whether it has only been seen cut, and may yet become whole."""
        return self.followed and self.quality == CUT and self.seen - self.began < _ENTERING

    def add(
        self,
        detection: Detection,
        features: Floats,
        stamp: float,
        epoch: int,
        area: int = 0,
        elsewhere: Callable[[], bytes] = bytes,
    ) -> Sample | None:
        """Take in a view, given its vector as the learner sees it and the frame's area in pixels.
        None if it is of no use."""
        assert detection.vector is not None
        quality = CUT if detection.cut else OVERLAPPED if detection.overlapped else WHOLE
        match, least = detection.false_box, -_HYSTERESIS if self.hidden_by else 0
        self.living.add(detection)
        is_hidden = match and match.margin >= least and not self.living.may_live
        self.hidden_by = match.entry if match and is_hidden else 0
        self.is_current = not self.leaving and (
            not self.followed or self._admit(quality, detection.sharpness)
        )
        if not self.is_current:
            return None
        self.quality = quality
        self.latest = sample = Sample(
            stamp,
            epoch,
            self.number,
            self.evidence.id,
            detection.vector,
            Picture(detection.crop, elsewhere),
            detection.patches,
        )
        self.samples.add(sample)
        mean = features if self.mean is None else self.mean
        self.mean = mean + (features - mean) / self.samples.count
        size = detection.box.width * detection.box.height if detection.box else 0
        self._share = max(self._share, size / area if area else 0.0)
        self.evidence.is_speck = 0 < self._share < _SPECK
        if (merit := (quality, size * detection.sharpness)) >= self._merit:
            self.best, self._merit = sample, merit
        stays = self.evidence.emerged is None or self.seen - self.evidence.emerged >= _ENTERING
        is_large = quality == CUT and stays and 0 < _LARGE * area < size
        self._add_evidence(detection, OVERLAPPED if is_large else quality)
        return sample

    def frozen(self) -> TrackSnapshot:
        """As it stands now."""
        samples, seconds = self.samples, self.seen - self.began
        return TrackSnapshot(
            self.number,
            self.followed,
            tuple(samples.kept),
            samples.count,
            self.best,
            self.evidence.weight,
            self._share,
            seconds,
            bool(self.living.verdict),
        )

    def drop_samples(self) -> None:
        """Start afresh, since better views have come."""
        self.samples, self.mean, self._merit = EvenSample(MAX_SAMPLES_PER_TRACK), None, (CUT, 0.0)

    def _add_evidence(self, detection: Detection, quality: int) -> None:
        """Add a view to the evidence, and weigh that anew."""
        assert detection.vector is not None
        evidence = self.evidence
        if not evidence.add(detection.vector, quality, self.followed and self.samples.count == 1):
            return
        steady = 1.0 if evidence.emerged is None else evidence.vectors.count / _STEADY_FRAMES
        if self.followed:  # The detector's score vouches for a track that cannot be long.
            vouched = min(detection.score**4, _FLICKER if self.in_video else 1.0)
            steady = max((self.seen - self.began) / _STEADY_SECONDS, vouched)
        if self.is_attached and self.seen - self.began < _ENTERING:
            steady = min(steady, _FLICKER)
        evidence.approach, evidence.weight = self.number, _WEIGHTS[quality] * min(steady, 1.0)

    def _admit(self, quality: int, sharpness: float) -> bool:
        """Whether a view is as good as the samples. If it is clearly better, they are dropped."""
        if quality < self.quality:
            return False
        only_blurred = self.samples.count < 3 and self._sharpness < _BLURRED * sharpness
        if quality > self.quality or only_blurred or not self.samples.count:
            self.drop_samples()
            self._sharpness = sharpness
        usual = self._sharpness
        self._sharpness += 0.25 * (sharpness - usual)
        return sharpness >= _BLURRED * usual
