"""Objects by place: one thing that is met on ten lanes is one object.

Tracks are one object if they lie at one place and look alike. Places on a map's frame are kept in
the profile, and all others until the odometry jumps or the robot stops.
"""

import json
import logging
import math
import time
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from lvq_perception.json_codec.outputs import READ_ERRORS, from_json, to_json
from lvq_perception.mapping.survey import Sighting, Survey
from lvq_perception.profile.files import StorageError
from lvq_perception.profile.folder import PLACE_PICTURES
from lvq_perception.profile.history import ERASE
from lvq_perception.profile.model_state import ModelState
from lvq_perception.review_types import PlaceInfo
from lvq_perception.teaching.pictures import thumbnail
from lvq_perception.tracking.record import TrackSnapshot
from lvq_perception.util.arrays import Floats, unit

log = logging.getLogger(__name__)
MAX_PLACES = 1000
_NEAR, _NEAR_A_METRE, _ALIKE = 0.25, 0.1, 0.7
"""One object's tracks lie within so many metres, more from afar, and have at least this cosine."""
_FREE_VIEWS, _MARGIN = 2, 0.15
"""A place that is seen free so often in a row, by this many metres beyond it, has been emptied.
Its mark on the grid has taken several more views to go."""
_KEPT_TRACKS, _SAVE_EVERY, _GONE_SECONDS = 20, 300.0, 7 * 86400.0


@dataclass(frozen=True)
class Record:
    """What the profile keeps of a place, beside its look and its picture."""

    frame_id: str
    position: tuple[float, float]
    tracks: tuple[int, ...]
    """The first, whose number is the place's, and the latest others."""
    first_seen: float
    last_seen: float
    visits: int = 1
    gone_at: float = 0.0
    share: float = 0.0
    """Of the frame, that its picture's view covered."""


@dataclass(eq=False)
class _Place:
    record: Record
    look: Floats
    picture: bytes = b""
    is_lasting: bool = True
    free_views: int = 0


@dataclass
class _Visit:
    """A track that has been placed, by its best view so far."""

    survey: Survey
    sighting: Sighting
    beside: set[int] = field(default_factory=set)
    """Tracks that were in view with it, and so are other objects."""

    @property
    def merit(self) -> tuple[bool, float]:
        return not self.sighting.cut, -math.dist(self.survey.origin, self.sighting.position)


class Places:
    """Any thread may `post` surveys, and the review's thread does the rest. `same` is told of each
    track that shows an earlier track's object."""

    def __init__(self, model: ModelState, same: Callable[[int, int], None]) -> None:
        self._model, self._same = model, same
        self._surveys: deque[Survey] = deque(maxlen=500)
        self.post = self._surveys.append
        self._places, self._erasures = _load(model), _erasures(model)
        self._of_track = {n: place for place in self._places for n in place.record.tracks}
        self._visits: dict[int, _Visit] = {}
        self.latest: Survey | None = None
        self._is_changed, self._saved_at = False, time.monotonic()

    def others(self, track: int) -> tuple[int, ...]:
        """The other tracks of this track's object."""
        place = self._of_track.get(track)
        return tuple(n for n in place.record.tracks if n != track) if place else ()

    def update(self, ended: Mapping[int, TrackSnapshot], finally_: bool = False) -> None:
        """Take in the surveys, and give a place to each of these tracks that has been surveyed."""
        for _ in range(len(self._surveys)):
            self._take(self._surveys.popleft())
        if self._erasures != _erasures(self._model):
            self._erasures = _erasures(self._model)
            for place in self._places:
                place.picture, place.record = b"", replace(place.record, share=0.0)
            self._visits.clear()
        for number in sorted(self._visits.keys() & ended.keys()):
            self._settle(ended[number], self._visits.pop(number))
        if self._is_changed and (finally_ or time.monotonic() - self._saved_at >= _SAVE_EVERY):
            self._save()

    def listing(self) -> list[PlaceInfo]:
        """The places of the frame that the robot is in, or else of the map. Each is named now."""
        model, history = self._model, self._model.history
        frame_id = self.latest and self.latest.frame_id
        places = [p for p in self._places if frame_id in (None, p.record.frame_id)]
        places = [p for p in places if model.dimension in (0, len(p.look))]
        taught = {
            e.track: history.label_of(e) for e in history.entries if e.number in history.class_of
        }
        infos = []
        for place, guess in zip(
            places, model.classify([p.look for p in places]) if places else (), strict=True
        ):
            record = place.record
            told = [taught[n] for n in record.tracks if n in taught]
            label = told[-1] if told else None if guess.novel else guess.label
            times = record.first_seen, record.last_seen, record.gone_at or None
            infos.append(PlaceInfo(record.tracks, record.position, label, record.visits, *times))
        return infos

    def picture(self, track: int) -> bytes:
        """The best view of this track's object. Empty if there is none."""
        return place.picture if (place := self._of_track.get(track)) else b""

    def _take(self, survey: Survey) -> None:
        if not survey.lasting and survey.frame_id != (self.latest and self.latest.frame_id):
            self._drop(lambda p: not p.is_lasting and p.record.frame_id != survey.frame_id)
        self.latest = survey
        in_view = {each.approach for each in survey.objects}
        for sighting in (each for each in survey.objects if each.approach not in self._of_track):
            new, old = _Visit(survey, sighting), self._visits.pop(sighting.approach, None)
            best = old if old and old.merit >= new.merit else new
            best.beside = in_view | (old.beside if old else set())
            self._visits[sighting.approach] = best
        self._visits = dict(list(self._visits.items())[-MAX_PLACES:])
        places = [p for p in self._places if p.record.frame_id == survey.frame_id]
        if places := [place for place in places if not place.record.gone_at]:
            positions = np.array([place.record.position for place in places])
            for place, is_free, is_held in zip(places, *_seen(survey, positions), strict=True):
                place.free_views = 0 if is_held else place.free_views + is_free
                if place.free_views >= _FREE_VIEWS:
                    place.record, self._is_changed = (
                        replace(place.record, gone_at=time.time()),
                        True,
                    )

    def _settle(self, track: TrackSnapshot, visit: _Visit) -> None:
        survey, sighting, now = visit.survey, visit.sighting, time.time()
        look = np.mean([each.vector for each in track.samples], axis=0)
        reach = _NEAR + sighting.width / 2 - _NEAR_A_METRE * visit.merit[1]
        near = [
            (distance, n)
            for n, place in enumerate(self._places)
            if place.record.frame_id == survey.frame_id
            if (distance := math.dist(place.record.position, sighting.position)) <= reach
            if visit.beside.isdisjoint(place.record.tracks)
            if len(place.look) == len(look) and unit(place.look) @ unit(look) >= _ALIKE
        ]
        if near:
            place = self._places[min(near)[1]]
            (first, *others), weight = place.record.tracks, 1 / min(place.record.visits + 1, 5)
            x, y = (
                np.add(
                    place.record.position,
                    weight * np.subtract(sighting.position, place.record.position),
                )
                .round(3)
                .tolist()
            )
            tracks = (first, *[*others, track.number][-_KEPT_TRACKS:])
            place.record = replace(
                place.record,
                position=(x, y),
                tracks=tracks,
                last_seen=now,
                visits=place.record.visits + 1,
                gone_at=0.0,
            )
            place.look, place.free_views = place.look + weight * (look - place.look), 0
            self._same(track.number, first)
        else:
            record = Record(survey.frame_id, sighting.position, (track.number,), now, now)
            self._places.append(place := _Place(record, look, is_lasting=survey.lasting))
        if track.best and (
            not place.picture or (not sighting.cut and track.share > place.record.share)
        ):
            place.picture = thumbnail(track.best.picture())
            place.record = replace(place.record, share=0.0 if sighting.cut else track.share)
        last_seen = sorted((each.record.last_seen for each in self._places), reverse=True)
        oldest, self._is_changed = last_seen[:MAX_PLACES][-1], True
        self._drop(
            lambda p: p.record.last_seen < oldest or 0 < p.record.gone_at < now - _GONE_SECONDS
        )

    def _drop(self, goes: Callable[[_Place], bool]) -> None:
        self._places = [place for place in self._places if not goes(place)]
        self._of_track = {n: place for place in self._places for n in place.record.tracks}

    def _save(self) -> None:
        profile, self._saved_at = self._model.profile, time.monotonic()
        if profile.writable and (places := [each for each in self._places if each.is_lasting]):
            places = [each for each in places if len(each.look) == len(places[-1].look)]
            records = json.dumps(to_json([each.record for each in places]))
            looks = np.array([each.look for each in places], np.float32)
            profile.save("places", {"records": np.array(records), "looks": looks})
            jpegs = {str(p.record.tracks[0]): np.frombuffer(p.picture, np.uint8) for p in places}
            profile.save(PLACE_PICTURES, jpegs)
            if self._erasures != _erasures(self._model):  # One has come between.
                profile.save(PLACE_PICTURES, {})
        self._is_changed = False


def _load(model: ModelState) -> list[_Place]:
    try:
        if (state := model.profile.load("places")) is None:
            return []
        records = from_json(list[Record], json.loads(str(state["records"])))
        jpegs = {
            name: a.tobytes() for name, a in (model.profile.load(PLACE_PICTURES) or {}).items()
        }
        pairs = zip(records, state["looks"], strict=True)
        return [_Place(each, look, jpegs.get(str(each.tracks[0]), b"")) for each, look in pairs]
    except (StorageError, *READ_ERRORS) as error:
        log.warning("the places of objects are lost (%s); they are found again on the way", error)
        return []


def _erasures(model: ModelState) -> int:
    return sum(entry.kind == ERASE for entry in model.history.entries)


def _seen(survey: Survey, positions: Floats) -> tuple[list[bool], list[bool]]:
    """For each position: whether the survey shows it free, and whether an object lies there."""
    is_held = np.zeros(len(positions), bool)
    for each in survey.objects:
        is_held |= np.hypot(*(positions - each.position).T) <= _NEAR + each.width
    if len(survey.free) < 2:
        return [False] * len(positions), is_held.tolist()
    offsets, ends = ((np.array(p) - survey.origin) @ (1, 1j) for p in (positions, survey.free))
    turns, ranges = np.angle(ends / (offsets[:, None] + 1e-9)), np.abs(offsets)
    is_beside = np.abs(turns) * ranges[:, None] <= _MARGIN
    is_between = (is_beside & (turns >= 0)).any(axis=1) & (is_beside & (turns <= 0)).any(axis=1)
    reaches = np.where(is_beside, np.abs(ends), np.inf).min(axis=1) >= ranges + _MARGIN
    is_free = is_between & reaches & (ranges >= survey.blind_range + _MARGIN)
    return is_free.tolist(), is_held.tolist()
