"""What the robot has been taught, and what it asks."""

from collections.abc import Callable

from python_qt_binding.QtCore import QSize, Qt
from python_qt_binding.QtGui import QIcon
from python_qt_binding.QtWidgets import (
    QCheckBox,
    QFrame,
    QHeaderView,
    QLabel,
    QPushButton,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from lvq_perception.types import HARMLESS, OBSTACLE, ClassInfo, Query
from lvq_perception.ui.rqt.look import Card, Picker, Text, percent, row, scrolling, square, tooltip
from lvq_perception.ui.state import RobotState

_ICON, _QUERY_PICTURE = 32, 68
_COLUMNS = {
    "Label": "Click a class to put its label in the box under the camera",
    "Taught": "Approaches taught on the robot",
    "Offline": "Approaches in the offline model",
    "Hit rate": "Frames of its last 10 lessons that were named rightly before the lesson",
    "Accuracy": "Its estimated accuracy. Point at a figure to see what the class is taken for.",
    "Role": "The robot may drive over what is harmless, where it is sure of it",
}


class ClassPanel(Card):
    """One row for each class. A click on one calls `pick` with its label, and `command` sends a
    correction of the selected one."""

    def __init__(self, pick: Callable[[str], None], command: Callable[..., bool]) -> None:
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
        narrowest = 9 * self.fontMetrics().averageCharWidth()
        table.header().setMinimumSectionSize(narrowest)
        table.setMinimumWidth((len(_COLUMNS) + 1) * narrowest + _ICON)
        for column, meaning in enumerate(_COLUMNS.values()):
            table.headerItem().setToolTip(column, meaning)
            if column:
                table.headerItem().setTextAlignment(column, Qt.AlignmentFlag.AlignCenter)
        table.itemClicked.connect(lambda item: pick(item.text(0)))
        self._command, self.new_label = command, Picker("New label")
        self.rename_button, self.forget_button = QPushButton("Rename"), QPushButton("Forget")
        self.forget_button.setToolTip("Take back all its lessons. Undo brings them back.")
        self.harmless = QCheckBox("Harmless")
        self.new_label.lineEdit().returnPressed.connect(self.rename_button.click)
        self.rename_button.clicked.connect(
            lambda: self._correct("rename", to=self.new_label.currentText())
        )
        self.forget_button.clicked.connect(lambda: self._correct("forget"))
        self.harmless.clicked.connect(
            lambda ticked: self._correct("role", role=HARMLESS if ticked else OBSTACLE)
        )
        self._controls = self.harmless, self.new_label, self.rename_button, self.forget_button
        self.body.addWidget(table, 1)
        self.body.addLayout(row(*self._controls))

    def draw(self, state: RobotState) -> None:
        """Show the present state."""
        self.table.setEnabled(not state.is_stale("report"))
        self.remark.say(f"{len(state.classes) or 'none'} known" if state.estimate else "", "quiet")
        selected = self._selected()
        for control in self._controls:
            control.setEnabled(selected is not None and self.table.isEnabled())
        self.harmless.setChecked(selected is not None and selected.role == HARMLESS)
        if state.classes is self._rows:
            return
        self.new_label.offer([each.label for each in state.classes])
        self._rows, scrolled = state.classes, self.table.verticalScrollBar().value()
        self.table.clear()
        self.table.addTopLevelItems([_item(each) for each in self._rows])
        self.table.doItemsLayout()
        for number, each in enumerate(self._rows):
            if selected and each.label == selected.label:
                self.table.setCurrentItem(self.table.topLevelItem(number))
        self.table.verticalScrollBar().setValue(scrolled)

    def _selected(self) -> ClassInfo | None:
        return next((self._rows[index.row()] for index in self.table.selectedIndexes()), None)

    def _correct(self, kind: str, **fields: str) -> None:
        if (known := self._selected()) and self._command(kind, label=known.label, **fields):
            self.new_label.clearEditText()


def _item(known: ClassInfo) -> QTreeWidgetItem:
    counts = (str(count or "–") for count in (known.approaches, known.offline_approaches))
    shares = percent(known.hit_rate), percent(known.accuracy)
    item = QTreeWidgetItem([known.label, *counts, *shares, known.role])
    if known.confused_with:
        confused = tooltip(f"Taken for {', '.join(known.confused_with)}")
        item.setToolTip(list(_COLUMNS).index("Accuracy"), confused)
    item.setIcon(0, QIcon(square(known.thumbnail, _ICON)))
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
        picture.setPixmap(square(query.thumbnail, _QUERY_PICTURE))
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
        self._list = scrolling(self)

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
