"""The learner that a journal adds up to, kept in step with it."""

import logging
import math
import threading
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lvq_perception.competence.holdout import MAX_FRAMES_JUDGED, spread
from lvq_perception.learning.approach_ool import ApproachOOL
from lvq_perception.learning.prediction import Predictions, no_predictions
from lvq_perception.profile.checkpoints import is_kept, lineage, load_checkpoint, save_checkpoint
from lvq_perception.profile.files import StorageError
from lvq_perception.profile.folder import Profile
from lvq_perception.profile.history import OFFLINE, ONLINE, Entry, History
from lvq_perception.profile.journal_dataset import JournalDataset
from lvq_perception.profile.learners import System
from lvq_perception.profile.row_store import SNAPSHOT
from lvq_perception.profile.space import checked_vectors, fitted_to, transformed, untransformed
from lvq_perception.types import HARMLESS, LearnerStatus, Result
from lvq_perception.util.arrays import Floats, State
from lvq_perception.util.progress import Progress, silent

log = logging.getLogger(__name__)
SNAPSHOT_EVERY = 50
"""Lessons between snapshots: the most that a start after a power cut has to replay."""


class ModelState:
    """The learner, rebuilt deterministically from the journal's entries in force.

    The snapshot only saves time. Any thread may call `predict` while one other changes the state.
    """

    def __init__(self, profile: Profile, progress: Progress = silent) -> None:
        self.profile = profile
        self._lock = threading.Lock()
        self._saved = 0
        self.system: System | None = None
        self._threshold, self._basis = -math.inf, 0
        snapshot = self._load_snapshot()  # Before the journal, which a writer may be adding to.
        self.history = History(profile.journal.entries())
        if snapshot is None or not self._resume(snapshot):
            self.system, self._basis, snapshot = None, 0, None  # Nothing of it is kept.
            self.relearn(self.history, progress=progress)

    @property
    def dataset(self) -> JournalDataset:
        """The journal as it stands."""
        return JournalDataset(self.profile, self.history)

    @property
    def prototype_count(self) -> int:
        """Of the offline and the online model together."""
        with self._lock:
            return 0 if self.system is None else self.system.prototype_count

    def predict(self, vectors: ArrayLike) -> tuple[Predictions, list[str | None], float]:
        """The answers for a backbone's vectors, their labels, and the novelty threshold."""
        with self._lock:
            header = self.profile.header
            if self.system is None:
                count = len(checked_vectors(vectors))
                return no_predictions(count), [None] * count, self._threshold
            frames = transformed(header, checked_vectors(vectors, header.dimension))
            answers = self.system.predict(frames)
            labels: list[str | None] = [self.history.classes[i].label for i in answers.labels]
            return answers, labels, self._threshold

    @property
    def dimension(self) -> int:
        """Of the vectors that it takes. Zero while nothing is learnt, and any will do."""
        return self.profile.header.dimension if self.history.class_of else 0

    def classify(self, vectors: Any) -> list[Result]:
        """Name each of (n, d) ready vectors."""
        answers, labels, threshold = self.predict(vectors)
        columns = labels, answers.certainty.tolist(), answers.novelty.tolist(), answers.online
        return [
            Result(
                label,
                round(certainty, 6),
                novelty > threshold,
                label and ("online" if online else "offline"),
            )
            for label, certainty, novelty, online in zip(*columns, strict=True)
        ]

    def is_taught_obstacle(self, result: Result) -> bool:
        """Whether this answer names a class that is not harmless. Nothing may hide such a thing."""
        taught = self.history.find(result.label) if result.label and not result.novel else None
        return taught is not None and taught.role != HARMLESS

    def answer(self, vectors: Sequence[Floats] | Floats) -> Predictions:
        """What the estimator needs to know of one approach."""
        return self.predict([vectors[i] for i in spread(len(vectors), MAX_FRAMES_JUDGED)])[0]

    def features(self, vector: Floats) -> Floats:
        """A backbone's vector as the learner sees it, or will after the first lesson."""
        header = (
            self.profile.header if self.dimension else fitted_to(self.profile.header, vector[None])
        )
        return transformed(header, vector)

    def vector(self, features: Floats) -> Floats:
        """The inverse of `features`."""
        return untransformed(self.profile.header, features)

    def novelty_mark(self) -> State:
        """To be stored with whatever holds novelties."""
        return {"novelty_version": np.array(self.dataset.learners.novelty_version)}

    def shares_novelty_with(self, state: State) -> bool:
        """Whether the novelties that were stored with a `novelty_mark` compare with today's."""
        return int(state["novelty_version"]) == self.dataset.learners.novelty_version

    def status(self) -> LearnerStatus:
        """How much has been learnt."""
        history, system = self.history, self.system
        counts = len(history.classes), len(history.class_of), self.prototype_count
        return LearnerStatus(*counts, None if system is None else system.alpha)

    def vectors_of(self, entries: Sequence[Entry]) -> Iterable[Floats]:
        """The stored vectors of each of these lessons."""
        return self.profile.journal.vectors(entries) if entries else ()

    def picture_of(self, entry: Entry) -> bytes | None:
        """The last stored picture of a lesson."""
        return next(iter(self.profile.journal.pictures(entry, first=entry.frames - 1)), None)

    def warm_up(self) -> None:
        """Do now what the first frame or label would otherwise wait for."""
        self.dataset.learners.warm_up()
        self.classify(np.ones((1, self.dimension or 1)))

    def missing_for_calibration(self) -> str:
        """What must be taught before there can be an estimate. Empty if nothing."""
        with self._lock:
            return self.dataset.missing_for_calibration()

    def add(self, entries: Sequence[Entry], vectors: Sequence[Floats], progress: Progress) -> None:
        """Take in entries with frames that the journal already holds."""
        pairs = list(zip(entries, vectors, strict=True))
        lessons = [(entry, raw) for entry, raw in pairs if entry.kind == ONLINE]
        total, successor = len(self.history.class_of) + len(lessons), None
        if len(lessons) == 1 and isinstance(self.system, ApproachOOL):
            # A running robot's lesson. Frames are answered while its metric is worked out.
            ((entry, raw),) = lessons
            frames = transformed(self.profile.header, raw)
            successor = self.system.successor(frames, self.history.number_for(entry.label))
        for entry, raw in progress(pairs, "Learning"):
            with self._lock:
                self.history.add(entry)
                if entry.kind == ONLINE and successor is not None:
                    self.system = successor
                elif entry.kind == ONLINE:
                    self.system = self.system or self.dataset.learners.system(None)
                    frames = transformed(self.profile.header, raw)
                    self.system.learn(frames, self.history.class_of[entry.number])
            if entry.kind == ONLINE and self.system is not None:
                self._keep_checkpoint(self.system, self.history, len(self.history.class_of), total)
        with self._lock:
            self._prepare(self.system)
        self._renew_threshold()
        if self.history.last - self._saved >= SNAPSHOT_EVERY:
            self.save()

    def relearn(
        self,
        history: History,
        commit: Callable[[], None] = lambda: None,
        progress: Progress = silent,
    ) -> None:
        """Become what another history adds up to, unless working that out or `commit` fails.

        Meanwhile frames are answered as before.
        """
        dataset = JournalDataset(self.profile, history)
        system = self.system if self._learns_the_same(history) else self._learnt(dataset, progress)
        basis, before = dataset.novelty_basis(), self.history
        is_unchanged = 0 < basis == self._basis and np.array_equal(
            lineage(before, basis), lineage(history, basis)
        )
        threshold = self._threshold if is_unchanged else dataset.novelty_threshold()
        commit()
        with self._lock:
            self.history, self.system = history, system
            self._threshold, self._basis = threshold, basis
        self.save()

    def save(self) -> None:
        """Write the snapshot if this is the writer. A failure costs time, but no lesson."""
        if not self.profile.writable or self._saved == self.history.last:
            return
        with self._lock:
            state = {} if self.system is None else self.system.state()
        place = np.array([self.history.last, self._basis])
        marks = {"place": place, "threshold": np.array(self._threshold)} | self.novelty_mark()
        try:
            self.profile.save(SNAPSHOT, state | marks | {"seal": _seal(self.history.entries)})
            self._saved = self.history.last
        except StorageError as error:
            log.warning("%s", error)

    def _learns_the_same(self, history: History) -> bool:
        """As after a new role or name, or a correction of the detector."""
        count = len(history.class_of)
        return (
            self.system is not None
            and count == len(self.history.class_of)
            and np.array_equal(lineage(self.history, count), lineage(history, count))
        )

    def _learnt(self, dataset: JournalDataset, progress: Progress) -> System | None:
        """A new learner, from the latest checkpoint that is of use."""
        system, learnt = self._untaught(dataset), 0
        if system is not None and (found := load_checkpoint(self.profile, dataset.history)):
            learnt = found[0]
            if isinstance(system, ApproachOOL) and isinstance(self.system, ApproachOOL):
                system.restore(found[1], self.system)
            else:
                system.restore(found[1])
            del found  # It is as large as the learner.
        self._replay(system, dataset, learnt, progress)
        self._prepare(system)
        return system

    def _load_snapshot(self) -> State | None:
        try:
            return self.profile.load(SNAPSHOT)
        except StorageError as error:
            log.warning("%s; rebuilding it from the journal", error)
            return None

    def _resume(self, snapshot: State) -> bool:
        """Go on from the snapshot. False if it is of no use."""
        entries = self.history.entries
        try:
            last, basis = snapshot["place"].tolist()
            if last > len(entries):
                raise StorageError(
                    f"the journal of {self.profile.folder} has lost entries: it ends at "
                    f"{len(entries)} of {last}; save the rest with `lvq profile repair`"
                )
            corrected = any(not entry.frames for entry in entries[last:])
            if corrected or not np.array_equal(snapshot["seal"], _seal(entries[:last])):
                return False
            self.system = self._untaught(self.dataset)
            if self.system is not None and min(self.history.class_of) <= last:
                self.system.restore(snapshot)
            if self.shares_novelty_with(snapshot):
                self._threshold, self._basis = float(snapshot["threshold"]), basis
        except (KeyError, ValueError, TypeError, IndexError) as error:
            log.warning("the snapshot is damaged (%r); rebuilding it from the journal", error)
            return False
        snapshot.clear()  # It is as large as the learner.
        self._saved = last
        learnt = sum(number <= last for number in self.history.class_of)
        self._replay(self.system, self.dataset, learnt, silent)
        self._prepare(self.system)
        self._renew_threshold()
        return True

    def _renew_threshold(self) -> None:
        if (basis := self.dataset.novelty_basis()) != self._basis:
            self._threshold, self._basis = self.dataset.novelty_threshold(), basis

    def _untaught(self, dataset: JournalDataset) -> System | None:
        """The offline model alone, with its classes numbered as they are now."""
        if not dataset.history.class_of:
            return None
        factory = [entry for entry in dataset.history.entries if entry.kind == OFFLINE]
        if not factory:
            return dataset.learners.system(None)
        now = {then: dataset.history.class_of[n] for n, then in History(factory).class_of.items()}
        path = self.profile.folder / "offline.npz"
        try:
            if (offline := self.profile.load("offline")) is not None:
                labels = np.array([now[label] for label in offline["labels"].tolist()])
                return dataset.learners.system(offline | {"labels": labels})
            cause = f"{path} is missing"
        except StorageError as error:
            cause = str(error)
        except KeyError as error:
            cause = f"{path} is damaged (it lacks {error})"
        raise StorageError(f"{cause}; make a sound copy with `lvq profile repair`")

    @staticmethod
    def _prepare(system: System | None) -> None:
        """A lesson pays for the new metric, so that the next frame does not."""
        if system is not None:
            system.prepare()

    def _replay(
        self, system: System | None, dataset: JournalDataset, learnt: int, progress: Progress
    ) -> None:
        """Teach the lessons that follow the first so many learnt entries."""
        history, total = dataset.history, len(dataset.history.class_of)
        rest = [history.entries[number - 1] for number in list(history.class_of)[learnt:]]
        lessons = [entry for entry in rest if entry.kind == ONLINE]
        if system is not None:
            pairs = enumerate(zip(lessons, dataset.frames(lessons), strict=True))
            for n, (entry, frames) in progress(pairs, "Replaying the journal", len(lessons)):
                system.learn(frames, history.class_of[entry.number])
                self._keep_checkpoint(system, history, total - len(lessons) + n + 1, total)

    def _keep_checkpoint(self, system: System, history: History, count: int, total: int) -> None:
        if self.profile.writable and is_kept(count, total):
            with self._lock:
                state = system.state()
            save_checkpoint(self.profile, history, count, state)


def _seal(entries: Sequence[Entry]) -> Floats:
    """Ties a snapshot to its journal, by the times of its first and its last entry."""
    return np.array([entries[0].time, entries[-1].time] if entries else [])
