"""The camera's picture, in which a click picks an object and a drag boxes a missed one."""

from collections.abc import Callable

from python_qt_binding.QtCore import QPoint, QRect, Qt
from python_qt_binding.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QRegion
from python_qt_binding.QtWidgets import QApplication, QSizePolicy, QWidget

from lvq_perception.types import Box
from lvq_perception.ui.rqt.look import pixmap
from lvq_perception.ui.shots import Pick, Shot
from lvq_perception.util import limits

_BACKDROP, _VEIL, _SHADE = QColor(32, 36, 41), QColor(32, 36, 41, 190), QColor(32, 36, 41, 110)


class View(QWidget):
    """It holds still from the press of the mouse until `resume`. With a caption, it is veiled."""

    def __init__(self, picked: Callable[[], None]) -> None:
        super().__init__()
        self.setMinimumSize(200, 130)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setToolTip("Click the object to teach, or drag a box around one that was missed")
        self._picked = picked
        self._shot: Shot | None = None
        self._pressed: QPoint | None = None
        self.pick: Pick | None = None
        self.picture, self.caption = pixmap(b""), ""

    def display(self, shot: Shot | None, caption: str) -> None:
        """Decode and paint only what has changed."""
        if shot is not self._shot and self._pressed is None and self.pick is None:
            self._shot, self.picture = shot, pixmap(shot.jpeg if shot else b"")
            self.update()
        if caption != self.caption:
            self.caption = caption
            self.update()

    def resume(self) -> None:
        """Drop the pick, and follow the camera again."""
        self.pick = None
        self.update()

    def on_screen(self, box: Box) -> QRect:
        """Where a box of the frame is drawn."""
        place, scale = self._place(), self._scale()
        return QRect(*(round(value * scale) for value in box)).translated(place.topLeft())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        shown = self._shot and self._shot.result.size and not self.picture.isNull()
        if shown and event.button() == Qt.MouseButton.LeftButton:
            self._pressed = event.pos()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed is not None:
            self.pick = self._pick_between(self._pressed, event.pos())
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._pressed is not None:
            self.mouseMoveEvent(event)
            self._pressed = None
            self._picked()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), _BACKDROP)
            if not self.picture.isNull():
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                painter.drawPixmap(self._place(), self.picture)
            if self.pick:
                box = self.on_screen(self.pick.box)
                painter.setPen(QPen(QColor("white"), 3))
                painter.drawRect(box)
                painter.setClipRegion(QRegion(self.rect()) - QRegion(box.adjusted(-2, -2, 2, 2)))
                painter.fillRect(self.rect(), _SHADE)
            elif self.caption:
                painter.fillRect(self.rect(), _VEIL)
                painter.setPen(QColor("white"))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect().adjusted(16, 0, -16, 0), int(flags), self.caption)

    def _pick_between(self, start: QPoint, end: QPoint) -> Pick | None:
        shot, corner, scale = self._shot, self._place().topLeft(), self._scale()
        assert shot is not None and shot.result.size is not None
        area = QRect(start, end).normalized().translated(-corner)
        drawn = Box(*(round(value / scale) for value in area.getRect()))
        if (end - start).manhattanLength() < QApplication.startDragDistance():
            found = shot.object_at(drawn.x, drawn.y)
            return Pick(shot, found.box, found.approach) if found and found.box else None
        box = drawn.clipped(Box(0, 0, *shot.result.size))
        return Pick(shot, box) if box and min(box[2:]) >= limits.BOX_SIDE else None

    def _place(self) -> QRect:
        place = QRect()
        place.setSize(self.picture.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio))
        place.moveCenter(self.rect().center())
        return place

    def _scale(self) -> float:
        """Pixels on the screen for each of the frame."""
        size = self._shot.result.size if self._shot else None
        return float(self._place().width() / size[0]) if size else 1.0
