"""Follow every object through a stream of frames, with as little inference as will do.

The detector runs on some frames, and optical flow carries the boxes between them. The backbone
names an object while it is new, uncertain or changed. An answer that comes some frames late is
carried forward by the same flow. All is scheduled by the stream's own time, so with networks that
answer at once, a replay gives the same results at any rate.
"""

import math
from collections.abc import Callable, Container
from concurrent.futures import Future
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from lvq_perception.settings import Tracking
from lvq_perception.tracking.change import ChangeWatch
from lvq_perception.tracking.detector_pass import DetectorPass, Steps
from lvq_perception.tracking.motion import Motion
from lvq_perception.tracking.namings import Namings, urgency
from lvq_perception.tracking.track import Track, corners_of
from lvq_perception.tracking.workers import AT_ONCE, Networks
from lvq_perception.types import MAX_GROUND_AGE, Box, Detection
from lvq_perception.util import limits
from lvq_perception.util.arrays import Floats, Pixels
from lvq_perception.vision.extractor import Extractor, main_first, view_of

if TYPE_CHECKING:
    from lvq_perception.tracking.ground_tracker import GroundTracker

_LOST = 0.3
"""The likeness of a box to itself a frame earlier, below which it no longer shows its object."""
_REPORT_FOR = 0.55
"""Seconds after its last detection that an object is still reported."""
_SLOW_STEP = 0.25
"""With more seconds between frames, a frame waits for the networks. Then, and with passes that come
so late, a tentative box is reported without a second look."""
_LONG_WAIT = 0.15
"""Seconds of dropped frames over which optical flow may fail."""
_BETWEEN_CHANGES = 0.3
"""Seconds between two changes of free ground that bring a pass forward, as grass sways in wind."""
_NAMINGS_PER_SECOND = 30
_UNNAMED_FOR = 0.5
"""Seconds for which a new object is kept back until it has a name, and is known not to live."""


class BoxTracker:
    """Gives each detection the number of its track. For one thread."""

    def __init__(
        self,
        extractor: Extractor,
        next_number: Callable[[], int],
        ground: "GroundTracker | None" = None,
        networks: Networks = AT_ONCE,
    ) -> None:
        """With `ground`, the detector's passes and the flow serve that too."""
        self._next_number, self._ground = next_number, ground
        self._extractor, self.motion = extractor, Motion()
        self._detector, self._namings = networks.detector, Namings(extractor, networks.backbone)
        self._tracks: list[Track] = []
        self._stream: tuple[object, ...] = ()
        self._pass: tuple[DetectorPass, Future[None]] | None = None
        """The one that is under way."""
        self._time = self._asked_at = self._seen_at = -math.inf
        """Of the present frame, of the last pass, and of the last one that has come back."""
        self._is_surprised = self._has_waited = False
        self._no_wait_until = -math.inf
        self._lag = 0.0
        """Seconds of stream by which that pass came late."""
        self._changes, self._changed_at = ChangeWatch(), -math.inf
        self._mask: Pixels | None = None
        self._is_blind = False
        self.unnamed: list[Box] = []
        """The objects of the present frame that are kept back until they have a name."""

    @property
    def age(self) -> float:
        """Seconds since the last frame of this scene that the detector has answered."""
        return self._time - self._seen_at

    @property
    def waited(self) -> float:
        """Seconds for which a pass has been under way."""
        return self._time - self._asked_at if self._pass else 0.0

    @property
    def is_behind(self) -> bool:
        """Whether passes come so late that the board must be short of processor time."""
        return self._lag > _SLOW_STEP

    def step(
        self,
        pixels: Pixels,
        run: int,
        time: float,
        settings: Tracking,
        unsure: Container[int] = (),
        interval: float = math.inf,
    ) -> list[Detection]:
        """The frame's objects, the main one first. Those whose naming has come have a vector.

        `unsure` holds the numbers of the tracks whose answer is in doubt. `interval` is the time
        since the camera's frame before, whether or not that one was dropped. It waits for the
        networks only if nothing can be carried over from earlier frames.
        """
        view = view_of(pixels, Box.parse(settings.region))
        if self._extractor.detector is None:
            return self._extractor.extract(pixels, view)
        elapsed, self._time = min(max(time - self._time, 0), 1), time
        has_skipped = elapsed > 1.5 * interval
        is_new_scene = self.motion.advance(pixels, elapsed, has_skipped)
        if not self._advance(is_new_scene, (run, pixels.shape), view, elapsed):
            # If the last wait has cost the flow, another would cost it again, and so on for ever.
            is_own_fault = self._has_waited and has_skipped and elapsed > _LONG_WAIT
            self._no_wait_until = time + MAX_GROUND_AGE if is_own_fault else -math.inf
        may_wait = time >= self._no_wait_until
        # Without stamps that move, there is nothing to schedule by.
        eager = not settings.detect_interval or not elapsed
        is_slow = eager or interval > _SLOW_STEP
        has_come = self._take_pass(is_slow or (may_wait and self._is_stranded()), elapsed)
        needs_pass = eager or self._is_stranded()
        self._has_waited = waits = is_slow or (may_wait and needs_pass)
        is_due = self._is_surprised or time - self._asked_at >= settings.detect_interval
        if detects := self._pass is None and (needs_pass or is_due):
            self._start_pass(pixels, view)
            self._take_pass(waits, elapsed)

        shown = self._shown(view)
        # Dropped frames earn no namings, or a late frame would make the next one later still.
        budget = max(1, round(min(elapsed, interval) * _NAMINGS_PER_SECOND)) - detects
        budget = max(budget, int(elapsed >= settings.detect_interval))
        if self.is_behind:  # The detector needs the time more.
            budget = int(has_come)
        named = self._namings.take(shown, wait=False)
        for track in shown if eager else self._wanted(shown, named, view, unsure, budget):
            if track not in named and track not in self._namings:
                look = self.motion.look(track.corners)
                self._namings.ask(track, shown[track], pixels, view, time, look)
        named |= self._namings.take(shown, wait=waits)
        held = [t for t in shown if t.vector is None and time - t.numbered_at < _UNNAMED_FOR]
        self.unnamed = [shown.pop(track).box or view for track in held]
        return main_first([self._finish(t, seen, named.get(t)) for t, seen in shown.items()])

    def note_ground(self, mask: Pixels, is_blind: bool) -> None:
        """What the present frame shows. While it is blind, lost flow earns no extra passes, which a
        covered lens would take from the other camera on every frame."""
        self._mask, self._is_blind = mask, is_blind

    def _advance(
        self, is_new_scene: bool, stream: tuple[int, tuple[int, ...]], view: Box, elapsed: float
    ) -> bool:
        """Move all that is known on to this frame. Returns whether the flow has held."""
        if stream != self._stream:
            self._tracks, self._stream, is_new_scene = [], stream, True
        if is_new_scene:
            if self._pass:
                self._pass[1].cancel()
            self._pass, self._seen_at = None, -math.inf
        steps: Steps = {}
        for track, box, step, growth in _carried(self._tracks, self.motion, view, elapsed):
            if not track.lost and self.motion.persistence(corners_of(box), step) < _LOST:
                track.lost = True
                self._is_surprised |= not track.is_cut(view)
            track.move(step, growth, view)
            track.named_area *= growth**2
            if not track.is_doubtful:
                steps[track] = step, growth
        if self._pass:
            self._pass[0].since.append((copy(self.motion), elapsed, steps))
        if self._ground:
            self._ground.follow(flow := None if is_new_scene else self.motion.homography())
            # On a board that is behind, each pass follows the last at once anyway.
            mask = None if self.is_behind else self._mask
            has_changed = self._changes.step(self.motion.small, stream[1][1], flow, mask)
            if has_changed and abs(self._time - self._changed_at) >= _BETWEEN_CHANGES:
                self._is_surprised, self._changed_at = True, self._time
            return flow is not None
        return not is_new_scene

    def _is_stranded(self) -> bool:
        """Whether only a pass over the present frame can tell what it shows."""
        is_ground_lost = self._ground is not None and not self._ground.is_carried
        return self.age > MAX_GROUND_AGE or (is_ground_lost and not self._is_blind)

    def _start_pass(self, pixels: Pixels, view: Box) -> None:
        assert self._extractor.detector is not None
        detect = self._ground.start_pass() if self._ground else self._extractor.detector.detect
        job = DetectorPass(
            self._extractor, detect, pixels, view, self._time, self.motion, self._tracks
        )
        self._pass = job, self._detector.submit(job.run)
        self._asked_at, self._is_surprised = self._time, False

    def _take_pass(self, wait: bool, elapsed: float) -> bool:
        """If the pass has come back, bring its boxes up to the present frame, and say so."""
        if self._pass is None:
            return False
        job, answer = self._pass
        self._detector.attend([answer], wait)
        if not answer.done():
            return False
        self._pass = None
        answer.result()
        is_first, self._tracks = self._seen_at == -math.inf, job.tracks()
        self._seen_at, self._lag = job.time, self._time - job.time
        for track in self._tracks if is_first or self.is_behind or elapsed > _SLOW_STEP else ():
            track.tentative = False  # There is no second look to wait for.
        for track, seen in self._shown(job.view).items() if job.described else ():
            if seen.box in job.described and track not in self._namings:
                look, described = job.motion.look(track.corners), job.described[seen.box]
                self._namings.ask(track, seen, job.pixels, job.view, job.time, look, described)
        for motion, seconds, steps in job.since:
            new = [track for track in self._tracks if track not in steps]
            steps |= {t: (s, g) for t, _, s, g in _carried(new, motion, job.view, seconds)}
            for track in steps.keys() & self._tracks:
                track.move(*steps[track], job.view)
        if self._ground:
            self._ground.take_pass()
        return True

    def _shown(self, view: Box) -> dict[Track, Detection]:
        """The objects to report. One that the detector has just missed is still there."""
        boxes: dict[Track, Box] = {}
        for track in self._tracks:
            missed_for = self._time - self._lag - track.detected_at
            coasting = track.hits >= 2 and not track.lost and missed_for <= _REPORT_FOR
            box = track.box(view)
            if box is None or track.tentative or len(boxes) == limits.OBJECTS_PER_FRAME:
                continue
            if not track.misses or (
                coasting and all(box.share_inside(other) < 0.6 for other in boxes.values())
            ):
                boxes[track] = box
                if not track.number:
                    track.number, track.numbered_at = self._next_number(), self._time
        return {
            track: Detection(
                None,
                box,
                track.score,
                track.is_cut(view),
                any(box.share_inside(b) > 0.25 for t, b in boxes.items() if t is not track),
                track=track.number,
            )
            for track, box in boxes.items()
        }

    def _wanted(
        self,
        shown: dict[Track, Detection],
        named: Container[Track],
        view: Box,
        unsure: Container[int],
        budget: int,
    ) -> list[Track]:
        """All objects that lack a name, the most urgent first. Failing those, and if the backbone
        has nothing of this camera's, some whose naming is due: the most overdue first."""
        rank = {track: urgency(track, seen.box or view, view) for track, seen in shown.items()}
        lacking = [t for t, s in shown.items() if t.vector is None or t.has_grown(s.box or view)]
        if lacking or self._namings or not budget:
            return sorted(lacking, key=rank.__getitem__)
        overdue = {
            track: track.overdue(
                self._time,
                self.motion.look(track.corners),
                clear=not (seen.cut or seen.overlapped),
                unsure=track.number in unsure,
            )
            for track, seen in shown.items()
            if not track.misses and not track.lost and track not in named
        }
        due = (track for track in overdue if overdue[track] >= 1)
        return sorted(due, key=lambda track: (rank[track][0], -overdue[track]))[:budget]

    def _finish(self, track: Track, seen: Detection, named: Detection | None) -> Detection:
        """A late view is only as good as the worse of its own frame and the present one."""
        assert seen.box is not None
        changed = track.is_doubtful or track.has_grown(seen.box)
        changed = changed or track.looks_different(self.motion.look(track.corners))
        if named is None:
            return replace(seen, changed=changed)
        return replace(
            named,
            box=seen.box,
            score=seen.score,
            cut=seen.cut or named.cut,
            overlapped=seen.overlapped or named.overlapped,
            changed=changed or named.changed,
        )


def _carried(
    tracks: list[Track], motion: Motion, view: Box, elapsed: float
) -> list[tuple[Track, Box, Floats, float]]:
    """Each track in view with its box in the frame before, and its step and growth since."""
    boxes = {track: box for track in tracks if (box := track.box(view))}
    if not boxes:
        return []
    flows, steps = motion.carry(np.array([corners_of(box) for box in boxes.values()])), []
    for (track, box), shift, growth, found in zip(boxes.items(), *flows, strict=True):
        if found and elapsed:
            track.velocity = (track.velocity + shift / elapsed) / 2
        steps.append((track, box, shift if found else track.velocity * elapsed, growth))
    return steps
