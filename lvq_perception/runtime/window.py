"""The evidence of recent tracks, which the accuracy estimate covers."""

import logging
from collections import Counter, deque
from collections.abc import Mapping
from dataclasses import astuple, dataclass, replace
from typing import NamedTuple

import numpy as np

from lvq_perception.competence.earned import EarnedBound
from lvq_perception.competence.estimate import WELL_SEEN
from lvq_perception.competence.holdout import concat_answers, split_answers
from lvq_perception.learning.prediction import Predictions, squared_distances
from lvq_perception.profile.files import StorageError
from lvq_perception.profile.model_state import ModelState
from lvq_perception.runtime.sightings import Places, SameObject, linked
from lvq_perception.teaching.teacher import Test, Tested, Testing
from lvq_perception.tracking.evidence import Evidence, new_evidence_id
from lvq_perception.util.arrays import Floats, State

log = logging.getLogger(__name__)
_MAX_MESSAGES, MAX_OUTSIDE = 100_000, 500
_SAME_LOOK = 0.3
"""Two tracks show one object within this share of the usual squared distance between two lessons of
one class. Turning on the spot, other light and another frame size stay within it."""


class Seen(NamedTuple):
    """A track has added to its evidence."""

    evidence: Evidence
    now: float
    after_teaching: bool
    """Whether enough had been taught by then, so that this puts the teaching to the test."""


@dataclass(eq=False)
class Piece:
    """One object's evidence, and what the window knows of it."""

    evidence: Evidence
    answer: Predictions | None = None
    answered_at: tuple[int, int] | None = None
    """The length of the journal and the evidence's revision when it was answered."""
    lesson: int = 0
    """If it was taught, the journal entry. Its answer is then from a learner without it."""
    held: bool = False
    """A lesson from it is being learnt, so its answer must stay."""
    since: float | None = None
    until: float = 0.0
    """When it was first and last added to, by the robot's clock."""
    stands_for: int = 0
    """If a query has asked about it, the number of like tracks, itself included."""
    counted: bool = False
    """Whether the window has counted it as a well-seen track."""
    is_clutter: bool = False
    """Whether it is a speck that the estimate leaves out."""
    met: bool = False
    """Whether the earned bound has counted it, or its object."""
    encounter: bool = True
    """Whether it came after the teaching, and so puts that to the test."""
    mean: Floats | None = None
    """Of its vectors, as the learner sees them."""
    compared_at: tuple[int, float] | None = None
    """The evidence's revision and the limit when `look` was found."""
    look: int = 0
    place: int = 0
    thing: int = 0
    """Pieces share a number if they show one object: by their look, by their place, by either."""
    truth: int | None = None
    """If it was not taught, but another track at its place was: that lesson's class."""

    def __post_init__(self) -> None:
        self.look = self.place = self.thing = self.evidence.id

    @property
    def weight(self) -> float:
        """How well it was seen, up to 1."""
        return self.evidence.weight


class Window:
    """Untaught evidence is answered again whenever the learner changes. Taught evidence would look
    too easy that way, and leaving it out would hide the very cases that needed a lesson, so it
    keeps its answer from before the lesson until calibration supplies a held-out one.

    It belongs to the thread that reports. The cameras and the lessons only `post` to it.
    """

    def __init__(self, model: ModelState) -> None:
        self._model = model
        self._messages: deque[Seen | SameObject | Testing | Tested] = deque(maxlen=_MAX_MESSAGES)
        self.post = self._messages.append
        self._pieces: dict[int, Piece] = {}
        self._outside: dict[int, Piece] = {}
        """Those that were taught before they came in, or that have dropped out and may return."""
        self.changes = self._saved = 0
        """Goes up with whatever may change the estimate, other than the journal."""
        self.tracks = 0
        """How many well-seen pieces it has ever held."""
        self._size, self._places, self.earned = 1000, Places(), EarnedBound()
        try:
            if (state := model.profile.load("window")) is not None:
                self._restore(state)
        except (StorageError, KeyError, ValueError) as error:
            log.warning("the recent approaches are lost (%s); the estimate starts afresh", error)

    def update(self, size: int) -> None:
        """Take in what was posted, and keep `size` well-seen objects with the scraps between."""
        self._size = size
        for _ in range(len(self._messages)):
            match self._messages.popleft():
                case Seen() as seen:
                    self._add(seen)
                case SameObject() as same:
                    self._places.join(same)
                case Testing(tests, history):
                    for test in tests:
                        for piece in self._tested_by(test):
                            if not piece.held and not history.holds(piece.lesson):
                                piece.answer, piece.answered_at = test.answer, None
                            piece.held = True
                case Tested(tests, history, lessons):
                    for n, test in enumerate(tests):
                        for piece in self._tested_by(test):
                            piece.held = False
                            if lessons and not history.holds(piece.lesson):
                                piece.lesson, repeats = lessons[n]
                                piece.encounter &= not repeats
            self.changes += 1

    def pieces(self) -> list[Piece]:
        """All of them, oldest first and with their answers up to date. False boxes are left out."""
        pieces = [each for each in self._pieces.values() if self._answer(each)]
        self.update(self._size)  # A lesson that began meanwhile has sent the answer from before it.
        false_boxes = self._model.history.detector
        return [e for e in pieces if e.evidence.vectors and e.lesson not in false_boxes]

    def identify(self, pieces: list[Piece], apart: float) -> None:
        """Find out which of these pieces show one object. `apart` is the calibration's."""
        self._match_looks(pieces, _SAME_LOOK * apart)
        history = self._model.history
        taught = {
            history.entries[n - 1].track: label for n, label in list(history.class_of.items())
        }
        truths = {self._places.of(track): label for track, label in taught.items() if track}
        first: dict[int, int] = {}
        for each in pieces:
            track = self._places.of(each.evidence.approach)
            each.place = first.setdefault(track, each.evidence.id) if track else each.evidence.id
            is_taught = each.lesson or each.evidence.approach in taught
            each.truth = None if is_taught else truths.get(track)
        for each, thing in zip(pieces, linked([(e.look, e.place) for e in pieces]), strict=True):
            each.thing = thing
        met = {each.thing for each in pieces if each.met}
        self.earned.objects += len({each.thing for each in pieces if each.counted} - met)
        for each in pieces:
            each.met = each.counted

    def take_held_out(self, answers: Mapping[int, Predictions]) -> None:
        """Give taught evidence the answers from a calibration, by journal entry."""
        self.update(self._size)
        for each in self._pieces.values():
            each.answer = answers.get(each.lesson, each.answer)
        self.changes += 1

    def save(self) -> None:
        """Store the window, if it has changed and the profile is not only being read."""
        if (changes := self.changes) != self._saved and (pieces := self.pieces()):
            size = len(pieces[-1].evidence.vectors[0])
            pieces = [each for each in pieces if len(each.evidence.vectors[0]) == size]
            samples = [np.array(each.evidence.vectors) for each in pieces]
            state = concat_answers([each.answer for each in pieces if each.answer])
            state["vectors"] = np.concatenate(samples)
            state["sizes"] = np.array([len(sample) for sample in samples])
            state["lessons"] = np.array([each.lesson for each in pieces])
            state["weights"] = np.array([each.weight for each in pieces])
            state["encounters"] = np.array([each.encounter for each in pieces])
            state["tracks"] = np.array([each.evidence.approach for each in pieces])
            state["specks"] = np.array([each.evidence.is_speck for each in pieces])
            state["places"] = self._places.rows()
            *earned, rare_low = astuple(self.earned)
            state["earned"], state["earned_rare"] = np.array(earned, float), np.array(rare_low)
            if self._model.profile.writable:
                self._model.profile.save("window", state | self._model.novelty_mark())
        self._saved = changes

    def _add(self, seen: Seen) -> None:
        evidence = seen.evidence
        if is_new := evidence.id not in self._pieces:
            self._pieces[evidence.id] = self._outside.pop(evidence.id, Piece(evidence))
        piece = self._pieces[evidence.id]
        if piece.since is None:
            piece.since, piece.encounter = seen.now, piece.encounter and seen.after_teaching
        piece.evidence, piece.until = evidence, seen.now
        if counts := evidence.weight >= WELL_SEEN and not piece.counted:
            piece.counted, self.tracks = True, self.tracks + 1
        if is_new or counts:
            while (surplus := self._surplus()) is not None:
                self._put_outside(self._pieces.pop(surplus.evidence.id))

    def _surplus(self) -> Piece | None:
        """The piece to drop, if there are too many. An object that keeps coming pushes out only its
        own earlier tracks, and scraps and clutter only each other."""
        pieces = list(self._pieces.values())
        tracks = Counter(each.thing for each in pieces)
        well_seen = {each.thing for each in pieces if each.counted and not each.is_clutter}
        if len(well_seen) > self._size:
            return pieces[0]
        if len(tracks) > 2 * self._size:
            return next(each for each in pieces if each.thing not in well_seen)
        if len(pieces) - len(tracks) <= self._size:
            return None
        commonest = max(tracks, key=tracks.__getitem__)
        earlier = [each for each in pieces if each.thing == commonest][:-1]
        return min(earlier, key=lambda each: (bool(each.lesson), each.counted))

    def _match_looks(self, pieces: list[Piece], limit: float) -> None:
        """A piece takes the nearest earlier look within this squared distance. Only the first piece
        of a look stands for it, or a chain of like objects would become one."""
        stale = [n for n, e in enumerate(pieces) if e.compared_at != (e.evidence.revision, limit)]
        if not stale or not self._model.dimension:
            return
        for n in stale:
            pieces[n].mean = self._model.features(np.array(pieces[n].evidence.vectors)).mean(axis=0)
        means = np.array([each.mean for each in pieces])
        for n, distances in zip(stale, squared_distances(means[stale], means), strict=True):
            piece, firsts = pieces[n], {pieces[i].look: i for i in reversed(range(n))}
            near = [i for i in firsts.values() if distances[i] < limit]
            piece.look = pieces[min(near, key=distances.item)].look if near else piece.evidence.id
            piece.compared_at = piece.evidence.revision, limit

    def _put_outside(self, piece: Piece) -> Piece:
        piece.evidence = replace(piece.evidence, vectors=())
        self._outside[piece.evidence.id] = piece
        if len(self._outside) > MAX_OUTSIDE:
            del self._outside[next(iter(self._outside))]
        return piece

    def _tested_by(self, test: Test) -> list[Piece]:
        if test.evidence:
            known = self._pieces.get(test.evidence) or self._outside.get(test.evidence)
            return [known or self._put_outside(Piece(Evidence(test.evidence, 0, (), 0.0)))]
        return [
            piece
            for piece in self._pieces.values()
            if any(each.astype("<f4").tobytes() in test.vectors for each in piece.evidence.vectors)
        ]

    def _restore(self, state: State) -> None:
        samples = np.split(state["vectors"], np.cumsum(state["sizes"])[:-1])
        names = "lessons", "weights", "encounters", "tracks", "specks"
        columns = samples, split_answers(state), *(state[name].tolist() for name in names)
        # With another measure of novelty, lessons have lost their answers, and the rest alone
        # would look too easy.
        is_current = self._model.shares_novelty_with(state)
        for rows, answer, lesson, weight, encounter, track, is_speck in zip(*columns, strict=True):
            evidence = Evidence(new_evidence_id(), track, tuple(rows), weight, is_speck=is_speck)
            if is_current or not lesson:
                self._pieces[evidence.id] = Piece(
                    evidence,
                    answer,
                    lesson=lesson,
                    counted=weight >= WELL_SEEN,
                    encounter=encounter and is_current,
                    met=True,
                )
        self._places = Places(state["places"].tolist())
        low, objects, shaken = state["earned"].tolist()
        self.earned = EarnedBound(low, int(objects), bool(shaken), float(state["earned_rare"]))
        self.tracks = sum(each.counted for each in self._pieces.values())

    def _answer(self, piece: Piece) -> bool:
        """False for vectors of another size, which came before the first lesson set it."""
        history, evidence = self._model.history, piece.evidence
        if self._model.dimension not in (0, len(evidence.vectors[0])):
            return False
        if not piece.held and not history.holds(piece.lesson):
            piece.lesson = 0
            if piece.answered_at != (now := (history.last, evidence.revision)):
                piece.answer, piece.answered_at = self._model.answer(evidence.vectors), now
        return True
