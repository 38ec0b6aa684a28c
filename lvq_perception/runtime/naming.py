"""Name the tracks of one frame."""

from dataclasses import replace

from lvq_perception.recognizer import Recognizer
from lvq_perception.tracking.evidence import WHOLE
from lvq_perception.tracking.record import TrackRecord
from lvq_perception.types import HARMLESS, Detection, ObjectResult


def name_tracks(
    recognizer: Recognizer, tracks: list[TrackRecord], detections: list[Detection], max_risk: float
) -> list[ObjectResult | None]:
    """The answer of each track, at the place where it is now. None for a false box.

    A track is answered by its latest sample, and more steadily by the mean of all. It keeps that
    answer until it takes another sample or the journal changes.
    """
    history, answers = recognizer.model.history, list[ObjectResult | None]()
    judged_by = history.last, recognizer.estimator.calibrated_at, max_risk
    for track, seen in zip(tracks, detections, strict=True):
        if track.answered_at != (basis := (*judged_by, track.latest)):
            _answer(recognizer, track, max_risk)
            track.answered_at = basis
        if history.holds(track.hidden_by) and track.obstacle_at != history.last:
            answers.append(None)
            continue
        in_plain_view = track.is_current and not (seen.cut or seen.overlapped or seen.changed)
        answers.append(
            replace(
                track.answer,
                approach=track.number,
                box=seen.box,
                score=seen.score,
                cut=seen.cut,
                living=track.living.verdict,
                confirmed=track.answer.confirmed and in_plain_view and not track.living.may_live,
            )
        )
    return answers


def _answer(recognizer: Recognizer, track: TrackRecord, max_risk: float) -> None:
    if track.latest is None or track.mean is None:
        return
    now, steady = recognizer.classify_vectors(
        [track.latest.vector, recognizer.model.vector(track.mean)]
    )
    confirmed = not now.novel and _is_confirmed(recognizer, track, now.label, max_risk)
    track.answer = ObjectResult(**vars(now), approach_label=steady.label, confirmed=confirmed)
    if recognizer.model.is_taught_obstacle(now) or recognizer.model.is_taught_obstacle(steady):
        track.obstacle_at = recognizer.model.history.last


def _is_confirmed(
    recognizer: Recognizer, track: TrackRecord, label: str | None, max_risk: float
) -> bool:
    """Whether several whole views agree on a harmless class, and are as like it as its own. The
    latest must be so too, or many views of a leaf would outvote one of what has joined it."""
    taught = recognizer.model.history.find(label) if label else None
    if not taught or taught.role != HARMLESS or track.latest is None:
        return False
    if track.evidence.quality != WHOLE or track.samples.count < 2:
        return False
    rule = recognizer.estimator.passing_rule(max_risk)
    views = track.evidence.vectors.kept[:], [track.latest.vector]
    number = recognizer.model.history.number_for(taught.label)
    answers = map(recognizer.model.answer, views)
    return number in rule.limits and all(a.labels[0] == number and rule.admits(a) for a in answers)
