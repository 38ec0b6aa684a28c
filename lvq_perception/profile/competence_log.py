"""`competence.sqlite3`: the estimate and the supervisor's decisions over the last weeks."""

import logging
import math
import sqlite3
import zlib
from dataclasses import astuple
from itertools import groupby
from pathlib import Path

from lvq_perception.profile.files import DamageError
from lvq_perception.profile.side_database import SideDatabase
from lvq_perception.review_types import CompetenceHistory, Moment, Span

log = logging.getLogger(__name__)
MAX_MOMENTS = 50_000
"""Five weeks of running, at one a minute."""
_EVERY, _SOONEST, _STEP = 60.0, 5.0, 0.02
"""Seconds between two moments, and between two if the lower bound has moved by that step."""
_OFF = "off"
"""In place of a decision, in the moment at which the robot stopped."""
_SILENCE = 5.0
"""Seconds without a report after which the robot counts as off."""
_GAP = _EVERY + 2 * _SILENCE
_MAX_POINTS = _MAX_SPANS = 300
_SCHEMA = """CREATE TABLE moments (
    number INTEGER PRIMARY KEY, time REAL, accuracy REAL, low REAL, high REAL, target REAL,
    decision TEXT, checksum INTEGER)"""
_WITHOUT_CHECKSUMS = _SCHEMA.replace(", checksum INTEGER", "")
_INSERT = "INSERT INTO moments VALUES (?, ?, ?, ?, ?, ?, ?, ?)"


class CompetenceLog:
    """It is bounded by count and not by age, since a robot's clock may start at any date."""

    def __init__(self, folder: Path, writable: bool) -> None:
        self._database = SideDatabase(
            folder / "competence.sqlite3", _SCHEMA, writable, _WITHOUT_CHECKSUMS
        )
        self._last: Moment | None = None
        self._heard = -math.inf
        """The time of this run's last report, also if that was not stored."""
        self._damage = ""
        """What has been reported."""

    def note(self, moment: Moment) -> None:
        """Store a moment, unless it tells nothing new."""
        heard, self._heard = self._heard, moment.time
        if self._last and moment.time - heard > _SILENCE:
            self._store(Moment(heard, None, None, None, None, _OFF))
        elif last := self._last:
            moved = abs(_bound(moment) - _bound(last)) >= _STEP
            due = not 0 <= moment.time - last.time < (_SOONEST if moved else _EVERY)
            if not due and moment.decision == last.decision:
                return
        self._store(moment)

    def note_end(self, time: float) -> None:
        """End the last decision's span. After a crash, it ends at the last stored moment."""
        if self._last is not None:
            self.note(Moment(time, None, None, None, None, _OFF))

    def history(self, now: float, hours: float) -> CompetenceHistory:
        """The last hours, thinned out to what a chart can show."""
        moments = [each for each in self._moments() if now - 3600 * hours <= each.time <= now]
        moments.sort(key=lambda each: each.time)
        spans: list[Span] = []
        until = now if now - self._heard <= _SILENCE else self._heard
        for moment, end in zip(moments, [*(m.time for m in moments[1:]), until], strict=False):
            if moment.decision == _OFF or not 0 < end - moment.time <= _GAP:
                continue
            goes_on = spans and spans[-1][1:] == (moment.time, moment.decision)
            spans.append(Span(spans.pop().start if goes_on else moment.time, end, moment.decision))
        moments = [each for each in moments if each.decision != _OFF]
        width = max((now - moments[0].time) / _MAX_POINTS, 1e-3) if moments else 1
        buckets = groupby(moments, lambda each: (each.time - moments[0].time) // width)
        # Of several moments the worst is shown, so that thinning out hides no dip.
        points = [min(reversed(list(each)), key=_bound) for _, each in buckets]
        seconds: dict[str, float] = {}
        for span in spans:
            seconds[span.decision] = seconds.get(span.decision, 0) + span.end - span.start
        return CompetenceHistory(now, tuple(points), tuple(spans[-_MAX_SPANS:]), seconds)

    def _moments(self) -> list[Moment]:
        """All are read, since damage may have changed a time. What is lost counts as off."""
        moments: list[Moment] = []
        try:
            self._database.check()
            rows = self._database.read("SELECT * FROM moments")
        except DamageError as error:
            self._report(str(error))
            return moments
        lost, previous = 0, None
        for row in rows:
            is_sound = _is_sound(row)
            if not is_sound or previous not in (None, row[0] - 1):
                lost += 1
                moments += [
                    Moment(last.time, None, None, None, None, _OFF) for last in moments[-1:]
                ]
            previous = row[0] if is_sound else None
            if is_sound:
                moments.append(Moment(*row[1:7]))
        if lost:
            self._report(f"{self._database.path} is damaged in {lost} places, which are left out")
        return moments

    def _report(self, damage: str) -> None:
        if damage != self._damage:
            log.warning("%s", damage)
        self._damage = damage

    def _store(self, moment: Moment) -> None:
        """A run's first moment also ends the run before it, in case that one crashed."""
        with self._database.writing() as database:
            last = database.execute("SELECT * FROM moments ORDER BY number DESC LIMIT 1").fetchone()
            if len(database.execute("SELECT * FROM moments LIMIT 0").description) == 7:
                _add_checksums(database)
            new = [moment]
            if self._last is None and last and _is_sound(last):
                new.insert(0, Moment(last[1], None, None, None, None, _OFF))
            for number, each in enumerate(new, last[0] + 1 if last else 1):
                database.execute(_INSERT, _with_checksum((number, *astuple(each))))
            database.execute("DELETE FROM moments WHERE number <= ?", (number - MAX_MOMENTS,))
        self._last = moment


def _add_checksums(database: sqlite3.Connection) -> None:
    database.execute("BEGIN")
    rows = database.execute("SELECT * FROM moments").fetchall()
    database.execute("DROP TABLE moments")
    database.execute(_SCHEMA)
    database.executemany(_INSERT, map(_with_checksum, filter(_is_sound, rows)))


def _with_checksum(row: tuple) -> tuple:
    """Of the values as SQLite gives them back: it has no NaN, and no negative zero."""
    numbers = (None if x is None or math.isnan(x) else float(x) + 0.0 for x in row[1:6])
    stored = row[0], *numbers, row[6]
    return (*stored, zlib.crc32(repr(stored).encode()))


def _bound(moment: Moment) -> float:
    """The lower bound, or else a number above all bounds."""
    return 2.0 if moment.low is None else moment.low


def _is_sound(row: tuple) -> bool:
    shares = (each is None or (isinstance(each, float) and 0 <= each <= 1) for each in row[2:6])
    is_typed = isinstance(row[1], float) and all(shares) and isinstance(row[6], str)
    return is_typed and (len(row) == 7 or row == _with_checksum(row))
