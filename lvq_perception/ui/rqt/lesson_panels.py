"""What the robot has been taught, and what it asks."""

from collections.abc import Callable

from python_qt_binding.QtCore import QSize, Qt
from python_qt_binding.QtGui import QIcon, QPainter, QPixmap
from python_qt_binding.QtWidgets import (
    QFrame,
    QHeaderView,
    QLabel,
    QPushButton,
    QScrollArea,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from lvq_perception.types import ClassInfo, Query
from lvq_perception.ui.rqt.look import Card, Picker, Text, colour, pixmap, row, tooltip
from lvq_perception.ui.state import RobotState

_ICON, _QUERY_PICTURE = 32, 68
_COLUMNS = {
    "Label": "Click a class to put its label in the box under the camera",
    "Taught": "Approaches taught on the robot",
    "Offline": "Approaches in the offline model",
    "Hit rate": "Frames of its last 10 lessons that were named rightly before the lesson",
}


def _square(jpeg: bytes, side: int) -> QPixmap:
    """The whole thumbnail, if there is one, in the middle of a blank."""
    square, picture = QPixmap(side, side), pixmap(jpeg)
    square.fill(colour("quiet", 0.15))
    if not picture.isNull():
        fit = Qt.AspectRatioMode.KeepAspectRatio
        picture = picture.scaled(side, side, fit, Qt.TransformationMode.SmoothTransformation)
        with QPainter(square) as painter:
            corner = (side - picture.width()) // 2, (side - picture.height()) // 2
            painter.drawPixmap(*corner, picture)
    return square


class ClassPanel(Card):
    """One row for each class. A click on one calls `pick` with its label."""

    def __init__(self, pick: Callable[[str], None]) -> None:
        super().__init__("Classes")
        self._rows: list[ClassInfo] = []
        self.table = table = QTreeWidget()
        table.setHeaderLabels(list(_COLUMNS))
        table.setRootIsDecorated(False)
        table.setUniformRowHeights(True)
        table.setFrameShape(QFrame.Shape.NoFrame)
        table.setIconSize(QSize(_ICON, _ICON))
        table.header().setStretchLastSection(False)
        table.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        table.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        narrowest = 11 * self.fontMetrics().averageCharWidth()
        table.header().setMinimumSectionSize(narrowest)
        table.setMinimumWidth(len(_COLUMNS) * narrowest + _ICON)
        for column, meaning in enumerate(_COLUMNS.values()):
            table.headerItem().setToolTip(column, meaning)
            if column:
                table.headerItem().setTextAlignment(column, Qt.AlignmentFlag.AlignCenter)
        table.itemClicked.connect(lambda item: pick(item.text(0)))
        self.body.addWidget(table, 1)

    def draw(self, state: RobotState) -> None:
        """Show the present state."""
        self.table.setEnabled(not state.is_stale("report"))
        self.remark.say(f"{len(state.classes) or 'none'} known" if state.estimate else "", "quiet")
        if state.classes is self._rows:
            return
        self._rows, scrolled = state.classes, self.table.verticalScrollBar().value()
        self.table.clear()
        self.table.addTopLevelItems([_item(each) for each in self._rows])
        self.table.doItemsLayout()
        self.table.verticalScrollBar().setValue(scrolled)


def _item(known: ClassInfo) -> QTreeWidgetItem:
    counts = (str(count or "–") for count in (known.approaches, known.offline_approaches))
    hit_rate = "–" if known.hit_rate is None else f"{100 * known.hit_rate:.0f} %"
    item = QTreeWidgetItem([known.label, *counts, hit_rate])
    item.setIcon(0, QIcon(_square(known.thumbnail, _ICON)))
    item.setSizeHint(0, QSize(0, _ICON + 4))
    item.setToolTip(0, tooltip(known.label))
    for column in range(1, len(_COLUMNS)):
        item.setTextAlignment(column, Qt.AlignmentFlag.AlignCenter)
    return item


class QueryRow(QWidget):
    """One question. The guess is filled in, unless the object looks novel."""

    def __init__(self, query: Query, state: RobotState) -> None:
        super().__init__()
        picture = QLabel()
        picture.setPixmap(_square(query.thumbnail, _QUERY_PICTURE))
        self.label = Picker("Name it")
        if query.label and not query.novel:
            self.question = Text(f"Is this “{query.label}”? Certainty {query.certainty:.2f}")
            self.label.setEditText(query.label)
        else:
            hint = f" The nearest is “{query.label}”." if query.label else ""
            self.question = Text(f"What is this?{hint}")
        self.answer_button, self.skip_button = QPushButton("Answer"), QPushButton("Skip")
        self.label.lineEdit().returnPressed.connect(self.answer_button.click)
        self.answer_button.clicked.connect(
            lambda: state.teach(self.label.currentText(), query.approach)
        )
        self.skip_button.clicked.connect(lambda: state.skip(query.approach))
        beside = QVBoxLayout()
        beside.addWidget(self.question, 1)
        beside.addLayout(row(self.label, self.answer_button, self.skip_button))
        layout = row(picture)
        layout.addLayout(beside, 1)
        layout.setContentsMargins(0, 2, 4, 2)
        self.setLayout(layout)


class QueryPanel(Card):
    """New queries join at the bottom, so that they do not move the one being answered."""

    def __init__(self) -> None:
        super().__init__("Queries")
        self.rows: dict[Query, QueryRow] = {}
        content, area = QWidget(), QScrollArea()
        self._list = QVBoxLayout(content)
        self._list.setContentsMargins(0, 0, 0, 0)
        self._list.addStretch(1)
        area.setWidget(content)
        area.setWidgetResizable(True)
        area.setMinimumWidth(47 * self.fontMetrics().averageCharWidth())
        area.setFrameShape(QFrame.Shape.NoFrame)
        for part in (content, area.viewport()):
            part.setAutoFillBackground(False)
        self.body.addWidget(area, 1)

    def draw(self, state: RobotState) -> None:
        """Show the present state."""
        queries, labels = state.queries, [each.label for each in state.classes]
        for closed in self.rows.keys() - set(queries):
            self.rows.pop(closed).deleteLater()
        for query in queries:
            if query not in self.rows:
                self.rows[query] = QueryRow(query, state)
                self._list.insertWidget(self._list.count() - 1, self.rows[query])
            self.rows[query].label.offer(labels)
        self.remark.say(f"{len(queries) or 'none'} open", "quiet")
