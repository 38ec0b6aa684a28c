"""Name the tracks of one frame."""

from dataclasses import replace

from lvq_perception.competence.classes import NONE
from lvq_perception.recognizer import Recognizer
from lvq_perception.tracking.track import WHOLE, Track
from lvq_perception.types import HARMLESS, Detection, ObjectResult


def name_tracks(
    recognizer: Recognizer, tracks: list[Track], detections: list[Detection]
) -> tuple[ObjectResult, ...]:
    """The answer of each track, at the place where it is now.

    A track is answered by its latest sample, and more steadily by the mean of all. It keeps that
    answer until it takes another sample or the journal changes.
    """
    entries = recognizer.history.last
    for track in tracks:
        latest, mean = track.latest, track.mean
        if latest and mean is not None and track.answered_at != (entries, latest):
            now, steady = recognizer.classify_vectors([latest.vector, recognizer.vector(mean)])
            confirmed = _is_confirmed(recognizer, track, now.label)
            track.answer = ObjectResult(
                **vars(now), approach_label=steady.label, confirmed=confirmed
            )
            track.answered_at = entries, latest
    return tuple(
        replace(track.answer, approach=track.number, box=seen.box, score=seen.score, cut=seen.cut)
        for track, seen in zip(tracks, detections, strict=True)
    )


def _is_confirmed(recognizer: Recognizer, track: Track, label: str | None) -> bool:
    """Whether several whole views agree on a harmless class, and are as like it as its own."""
    taught = recognizer.history.find(label) if label else None
    table = recognizer.calibration and recognizer.calibration.classes
    if not taught or taught.role != HARMLESS or not table:
        return False
    if track.evidence.quality != WHOLE or track.samples.count < 2:
        return False
    number = table.confirmed(recognizer.answer(track.evidence.vectors.kept[:]))
    return number != NONE and bool(table.names[number] == label)
