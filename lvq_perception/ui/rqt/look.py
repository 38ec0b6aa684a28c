"""Colours, and the small parts that the panels share. All text is plain text, never markup."""

import html

from python_qt_binding.QtCore import Qt
from python_qt_binding.QtGui import QColor, QFont, QPainter, QPixmap, QWheelEvent
from python_qt_binding.QtWidgets import (
    QComboBox,
    QCompleter,
    QFrame,
    QHBoxLayout,
    QLabel,
    QScrollArea,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

TONES = {
    "good": "#23864b",
    "accent": "#2f74c9",
    "warn": "#b36b00",
    "bad": "#cf4136",
    "quiet": "#757d87",
}
"""Each can be read on a light and on a dark theme, and carries white text."""


def colour(tone: str, opacity: float = 1.0) -> QColor:
    """One of the tones."""
    made = QColor(TONES[tone])
    made.setAlphaF(opacity)
    return made


def pixmap(jpeg: bytes) -> QPixmap:
    """The picture, which is null if there is none or it is damaged."""
    made = QPixmap()
    made.loadFromData(jpeg, "JPEG")
    return made


def tooltip(text: str) -> str:
    """Qt guesses whether a tooltip is markup. So make it markup, with the text escaped."""
    return f"<p>{html.escape(text)}</p>" if text else ""


def span(seconds: float) -> str:
    """`12 s` or `5 min`."""
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"


def percent(share: float | None) -> str:
    """`80 %`, or a dash for None."""
    return "–" if share is None else f"{100 * share:.0f} %"


class Text(QLabel):
    """A label that wraps, and that a long word cannot widen."""

    def __init__(self, text: str = "", scale: float = 1.0, *, wrap: bool = True) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)
        self.setWordWrap(wrap)
        if wrap:
            self.setMinimumWidth(1)
        if scale != 1:
            font = QFont(self.font())
            font.setPointSizeF(font.pointSizeF() * scale)
            font.setBold(True)
            self.setFont(font)
        self._tone = ""

    def say(self, text: str, tone: str = "") -> None:
        """Show the text in a tone, or in the theme's colour."""
        self.setText(text)
        if tone != self._tone:
            self._tone = tone
            self.setStyleSheet(f"QLabel {{ color: {TONES[tone]} }}" if tone else "")


class Card(QFrame):
    """A panel with a title, and a remark beside it. Add its content to `body`."""

    def __init__(self, title: str) -> None:
        super().__init__()
        self.setObjectName("card")
        self.setStyleSheet(
            "#card { background: palette(base); border-radius: 8px;"
            " border: 1px solid rgba(128, 128, 128, 70) }"
        )
        self.remark = Text(wrap=False)
        self.remark.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.remark.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.head = row(Text(title, 1.05, wrap=False))
        self.head.addWidget(self.remark, 1)
        self.body = QVBoxLayout(self)
        self.body.setContentsMargins(12, 10, 12, 10)
        self.body.addLayout(self.head)


class Picker(QComboBox):
    """Type a name or pick one. It suggests, but never finishes `rose` as `rose bush` unasked."""

    def __init__(self, hint: str) -> None:
        super().__init__()
        self.setEditable(True)
        self.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(8)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.completer().setCompletionMode(QCompleter.CompletionMode.PopupCompletion)
        self.lineEdit().setPlaceholderText(hint)
        self.setAccessibleName(hint)
        self._names: list[str] = []

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Scrolling past it must not change an answer."""
        event.ignore()

    def offer(self, names: list[str]) -> None:
        """Change the list, without disturbing someone who is typing or picking."""
        if names == self._names or self.view().isVisible():
            return
        line, self._names = self.lineEdit(), names
        text, cursor = line.text(), line.cursorPosition()
        self.clear()
        self.addItems(names)
        self.setCurrentIndex(-1)
        line.setText(text)
        line.setCursorPosition(cursor)


def row(*widgets: QWidget) -> QHBoxLayout:
    """Side by side."""
    layout = QHBoxLayout()
    for widget in widgets:
        layout.addWidget(widget)
    return layout


def square(jpeg: bytes, side: int) -> QPixmap:
    """The whole thumbnail, if there is one, in the middle of a blank."""
    blank, picture = QPixmap(side, side), pixmap(jpeg)
    blank.fill(colour("quiet", 0.15))
    if not picture.isNull():
        fit = Qt.AspectRatioMode.KeepAspectRatio
        picture = picture.scaled(side, side, fit, Qt.TransformationMode.SmoothTransformation)
        with QPainter(blank) as painter:
            corner = (side - picture.width()) // 2, (side - picture.height()) // 2
            painter.drawPixmap(*corner, picture)
    return blank


def scrolling(card: Card) -> QVBoxLayout:
    """A list that fills the card. It ends with a stretch, before which rows are inserted."""
    content, area = QWidget(), QScrollArea()
    rows = QVBoxLayout(content)
    rows.setContentsMargins(0, 0, 0, 0)
    rows.addStretch(1)
    area.setWidget(content)
    area.setWidgetResizable(True)
    area.setMinimumWidth(47 * card.fontMetrics().averageCharWidth())
    area.setFrameShape(QFrame.Shape.NoFrame)
    for part in (content, area.viewport()):
        part.setAutoFillBackground(False)
    card.body.addWidget(area, 1)
    return rows
