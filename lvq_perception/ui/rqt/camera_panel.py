"""The annotated view, and the place to teach what is in it."""

from collections.abc import Callable

from python_qt_binding.QtCore import QRect, Qt
from python_qt_binding.QtGui import QColor, QPainter, QPaintEvent
from python_qt_binding.QtWidgets import QPushButton, QSizePolicy, QWidget

from lvq_perception.ui.rqt.look import Card, Picker, Text, pixmap, row, span
from lvq_perception.ui.state import RobotState, describe

_BACKDROP, _VEIL = QColor(32, 36, 41), QColor(32, 36, 41, 190)


class View(QWidget):
    """A picture that fills the space. With a caption, it is veiled."""

    def __init__(self) -> None:
        super().__init__()
        self.setMinimumSize(200, 130)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self._jpeg, self.picture, self.caption = b"", pixmap(b""), ""

    def display(self, jpeg: bytes, caption: str) -> None:
        """Decode and paint only what has changed."""
        if jpeg is not self._jpeg:
            self._jpeg, self.picture = jpeg, pixmap(jpeg)
            self.update()
        if caption != self.caption:
            self.caption = caption
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), _BACKDROP)
            if not self.picture.isNull():
                place = QRect()
                place.setSize(
                    self.picture.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio)
                )
                place.moveCenter(self.rect().center())
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                painter.drawPixmap(place, self.picture)
            if self.caption:
                painter.fillRect(self.rect(), _VEIL)
                painter.setPen(QColor("white"))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect().adjusted(16, 0, -16, 0), int(flags), self.caption)


class CameraPanel(Card):
    """`teach` takes a label and says whether it was sent."""

    def __init__(self, teach: Callable[[str], bool], undo: Callable[[], None]) -> None:
        super().__init__("Camera")
        self._teach = teach
        self.view, self.label, self.notice = View(), Picker("Name the object in view"), Text()
        self.teach_button, self.undo_button = QPushButton("&Teach"), QPushButton("&Undo")
        self.undo_button.setToolTip("Take back the robot's last lesson, whoever gave it")
        self.label.lineEdit().returnPressed.connect(self.teach_button.click)
        self.teach_button.clicked.connect(self._submit)
        self.undo_button.clicked.connect(lambda: undo())
        self.body.addWidget(self.view, 1)
        self.body.addLayout(row(self.label, self.teach_button, self.undo_button))
        self.body.addWidget(self.notice)

    def draw(self, state: RobotState) -> None:
        """Show the present state."""
        result, stale = state.result, state.is_stale("result")
        if result is None:
            caption = "No frames yet"
        elif stale:
            caption = f"Stale: the last frame is {span(state.age('result'))} old"
        else:
            caption = "No picture comes with these frames" if state.is_stale("picture") else ""
        self.view.display(state.picture, caption)
        self.remark.say("" if result is None or stale else describe(result.main), "quiet")
        self.label.offer([each.label for each in state.classes])
        self.notice.say(*state.notice)

    def _submit(self) -> None:
        """The label stays selected: Enter gives it to the next object, and typing replaces it."""
        if self._teach(self.label.currentText()):
            self.label.lineEdit().selectAll()
