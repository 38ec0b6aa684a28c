"""Which of the recent tracks become finds. It only reads them, so no frame waits for the inbox."""

import time

import numpy as np

from lvq_perception.competence.estimate import WELL_SEEN
from lvq_perception.competence.holdout import spread
from lvq_perception.live.inbox import SURE, Inbox
from lvq_perception.live.pictures import RemotePictures
from lvq_perception.live.recent import RecentTracks
from lvq_perception.profile.inbox_store import Find
from lvq_perception.profile.journal import Lesson
from lvq_perception.recognizer import Recognizer
from lvq_perception.tracking.track import Sample, Track
from lvq_perception.util.errors import LvqError
from lvq_perception.vision.decoding import decode_compressed, encode_jpeg

MAX_FIND_VECTORS, MAX_FIND_PICTURES = 16, 4
_THUMBNAIL_SIDE = 144
_LINGERING = 5.0
"""Seconds after which a track is kept although it is still in view, as on a parked robot."""
_BATCH = 50


class InboxCollector:
    """Call `collect` about once a second."""

    def __init__(
        self, recognizer: Recognizer, inbox: Inbox, recent: RecentTracks, pictures: RemotePictures
    ) -> None:
        self._recognizer, self._inbox = recognizer, inbox
        self._recent, self._pictures = recent, pictures
        self._judged: dict[Track, tuple[object, ...]] = {}
        self._stream_time = -1.0

    def collect(self, *, finally_: bool = False) -> None:
        """Keep the untaught tracks that have ended, if they are in doubt or were asked about."""
        recent, taught = self._recent, self._inbox.taught()
        stopped, self._stream_time = finally_ or recent.time == self._stream_time, recent.time
        tracks, in_view = recent.tracks(), [] if stopped else recent.in_view
        self._judged = {track: self._judged[track] for track in tracks if track in self._judged}
        due: dict[Track, tuple[object, ...]] = {}
        for track in tracks:
            evidence, stays = track.evidence, track in in_view
            if (stays and track.seen - track.began < _LINGERING) or not track.samples.kept:
                continue
            # The bit length, so that a track that comes and goes is not written again and again.
            seen = 0 if stays else track.samples.count.bit_length()
            asked = evidence.approach == track.number and evidence.quoted is not None
            state = asked, evidence.spot_check, seen, evidence.counted, track.number in taught
            if state != self._judged.get(track):
                due[track] = state
        batch = list(due)[: None if finally_ else _BATCH]
        if finds := [find for track in batch if (find := self._find(track, bool(due[track][0])))]:
            self._inbox.keep(finds)
        self._judged |= {track: due[track] for track in batch}

    def _find(self, track: Track, asked: bool) -> Find | None:
        recognizer, kept = self._recognizer, track.samples.kept[:]
        size = recognizer.dimension or len(kept[-1].vector) if kept else 0
        kept = [each for each in kept if len(each.vector) == size]
        if not kept or any(recognizer.history.holds(each.lesson) for each in kept):
            return None
        best = track.best if track.best in kept else kept[-1]
        assert best is not None
        chosen = {best, *(kept[i] for i in spread(len(kept), MAX_FIND_VECTORS - 1))}
        samples = [each for each in kept if each in chosen]
        vectors = np.array([each.vector for each in samples])
        spot_check = track.evidence.spot_check and track.evidence.approach == track.number
        is_wanted = asked or spot_check or track.number in self._inbox.store.summaries()
        is_scrap = track.evidence.weight < WELL_SEEN
        if not is_wanted and (is_scrap or self._inbox.doubt(vectors)[0] <= 1 - SURE):
            return None
        pictures = self._some_pictures(samples, best)
        lesson = Lesson(
            "",
            vectors,
            pictures if any(pictures) else (),
            stamps=(samples[0].stamp, samples[-1].stamp),
            track=track.number,
            spot_check=spot_check,
        )
        views = [samples[i].patches for i in spread(len(samples), MAX_FIND_PICTURES)]
        patches = [each for each in views if each is not None]
        small = _thumbnail(pictures[samples.index(best)])
        return Find(lesson, time.time(), small, np.vstack(patches) if patches else None)

    def _some_pictures(self, samples: list[Sample], best: Sample) -> list[bytes]:
        """One for each sample, most of them empty."""
        chosen = {best, *(samples[i] for i in spread(len(samples), MAX_FIND_PICTURES - 1))}
        return [
            (each.picture() or self._pictures.get(each.stamp, b"")) if each in chosen else b""
            for each in samples
        ]


def _thumbnail(jpeg: bytes) -> bytes:
    try:
        return encode_jpeg(decode_compressed(jpeg), _THUMBNAIL_SIDE, 75) if jpeg else b""
    except LvqError:  # A feature node's picture may be damaged, and its vector still of use.
        return b""
