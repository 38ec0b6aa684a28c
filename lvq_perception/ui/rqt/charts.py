"""The estimate over time, and the distogram."""

from collections.abc import Iterator, Sequence

from python_qt_binding.QtCore import QPointF, QRectF, Qt
from python_qt_binding.QtGui import QPainter, QPaintEvent, QPen, QPolygonF
from python_qt_binding.QtWidgets import QSizePolicy, QWidget

from lvq_perception.ui.rqt.look import colour, span
from lvq_perception.ui.state import STALE_AFTER, Point

_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class _Chart(QWidget):
    """Both axes run from 0 to 1."""

    def __init__(self, lines: int) -> None:
        super().__init__()
        self.setMinimumHeight(lines * self.fontMetrics().height())
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def _at(self, x: float, y: float) -> QPointF:
        line, left = self.fontMetrics().height(), self.fontMetrics().horizontalAdvance("100 % ") + 4
        width, height = self.width() - left - 2, self.height() - 1.8 * line
        return QPointF(left + x * width, 0.5 * line + (1 - y) * height)

    def _strip(self) -> QRectF:
        """The line of text under the chart."""
        return QRectF(self._at(0, 0) + QPointF(0, 3), QPointF(self._at(1, 0).x(), self.height()))

    def _axes(self, painter: QPainter, levels: dict[float, str], below: Sequence[str]) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        line = self.fontMetrics().height()
        for level, words in levels.items():
            start = self._at(0, level)
            painter.setPen(colour("quiet", 0.25))
            painter.drawLine(start, self._at(1, level))
            painter.setPen(colour("quiet"))
            painter.drawText(QRectF(0, start.y() - line / 2, start.x() - 6, line), _RIGHT, words)
        flag = Qt.AlignmentFlag
        sides = flag.AlignLeft, flag.AlignHCenter, flag.AlignRight
        for side, words in zip(sides, below, strict=True):
            painter.drawText(self._strip(), side, words)


class EstimateChart(_Chart):
    """A line in its band, and the target. Silence leaves a gap; drifted and stale are grey."""

    def __init__(self) -> None:
        super().__init__(lines=6)
        self.plot([], None, 0.0, 60.0)

    def plot(
        self, points: Sequence[Point], target: float | None, now: float, seconds: float
    ) -> None:
        """Show the `seconds` up to `now`."""
        self._points, self._target, self._now, self._seconds = points, target, now, seconds
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        shown = [point for point in self._points if self._now - point.time <= self._seconds]
        lowest = min([point.low for point in shown] + [self._target or 0])
        floor = next((f for f in (0.6, 0.2) if shown and lowest > f + 0.02), 0.0)

        def at(time: float, share: float) -> QPointF:
            return self._at(1 - (self._now - time) / self._seconds, (share - floor) / (1 - floor))

        with QPainter(self) as painter:
            levels = {n / 4: f"{100 * (floor + n / 4 * (1 - floor)):.0f} %" for n in range(5)}
            self._axes(painter, levels, (f"{span(self._seconds)} ago", "", "now"))
            for run in _runs(shown):
                tone = "accent" if run[-1].trusted else "quiet"
                band = [at(p.time, p.high) for p in run] + [at(p.time, p.low) for p in run[::-1]]
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(colour(tone, 0.2))
                painter.drawPolygon(QPolygonF(band))
                painter.setPen(QPen(colour(tone), 2))
                painter.drawPolyline(QPolygonF([at(p.time, p.accuracy) for p in run]))
            if self._target is not None:
                start = at(self._now - self._seconds, self._target)
                painter.setPen(QPen(colour("warn"), 1.5, Qt.PenStyle.DashLine))
                painter.drawLine(start, at(self._now, self._target))
                legend = f"- - target {100 * self._target:.0f} %"
                painter.drawText(self._strip(), Qt.AlignmentFlag.AlignHCenter, legend)


class DistogramChart(_Chart):
    """The share of recent frames in each range of certainty."""

    def __init__(self) -> None:
        super().__init__(lines=4)
        self.plot([], "quiet")

    def plot(self, shares: Sequence[float], tone: str) -> None:
        """Show these bars."""
        self._shares, self._tone = shares, tone
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        highest = max(self._shares, default=0)
        top = next(top for top in (0.2, 0.4, 0.6, 1.0) if highest <= top)
        with QPainter(self) as painter:
            levels = {level: f"{100 * top * level:.0f} %" for level in (0, 0.5, 1)}
            self._axes(painter, levels, ("0", "certainty", "1"))
            count = len(self._shares)
            for n, share in enumerate(self._shares):
                corners = self._at((n + 0.08) / count, share / top), self._at((n + 0.92) / count, 0)
                painter.fillRect(QRectF(*corners), colour(self._tone, 0.8))


def _runs(points: Sequence[Point]) -> Iterator[list[Point]]:
    """Stretches without a silence or a change of trust."""
    run: list[Point] = []
    for point in points:
        silence = run and point.time - run[-1].time > STALE_AFTER
        if silence or (run and point.trusted != run[-1].trusted):
            yield run
            run = [] if silence else run[-1:]
        run.append(point)
    if run:
        yield run
