"""The panels that say how good the robot is: decision, estimate and distogram."""

import math

from python_qt_binding.QtCore import Qt
from python_qt_binding.QtWidgets import QComboBox, QFrame

from lvq_perception.competence.estimate import OK
from lvq_perception.competence.policy import AUTONOMOUS, DELEGATE, LEARN, SHARE
from lvq_perception.ui.rqt.charts import DistogramChart, EstimateChart
from lvq_perception.ui.rqt.look import TONES, Card, Text, percent, row, span
from lvq_perception.ui.state import HISTORY, RobotState

_TONE_OF = {AUTONOMOUS: "good", LEARN: "accent", SHARE: "warn", DELEGATE: "bad"}


class DecisionBanner(QFrame):
    """Who is in charge, and why. A decision that has run out is never shown."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.decision, self.reason = Text(scale=1.5, wrap=False), Text()
        layout = row(self.decision)
        layout.addWidget(self.reason, 1, Qt.AlignmentFlag.AlignVCenter)
        layout.setContentsMargins(14, 9, 14, 9)
        layout.setSpacing(16)
        self.setLayout(layout)
        self._tone = ""

    def draw(self, state: RobotState) -> None:
        """Show the present state."""
        latest = state.heartbeat.decision if state.heartbeat else None
        if latest is None or state.is_stale("decision"):
            since = f"has been silent for {span(state.age('decision'))}" if latest else "is silent"
            decision, reason = "No decision", f"the supervisor {since}, which means delegate"
            tone = "quiet"
        else:
            decision, reason = latest.decision.capitalize(), latest.reason
            tone = _TONE_OF.get(latest.decision, "quiet")
        self.decision.say(decision)
        self.reason.say(reason)
        if tone != self._tone:
            self._tone = tone
            self.setStyleSheet(
                f"#banner {{ background: {TONES[tone]}; border-radius: 8px }}"
                " QLabel { color: white }"
            )


class EstimatePanel(Card):
    """The estimate now, and over time."""

    def __init__(self) -> None:
        super().__init__("Estimated accuracy")
        self.period = QComboBox()
        self.period.setAccessibleName("Time shown")
        for seconds in (120, 600, HISTORY):
            self.period.addItem(span(seconds), seconds)
        self.head.addWidget(self.period)
        self.number, self.detail = Text(scale=2.2, wrap=False), Text()
        headline = row(self.number)
        headline.addWidget(self.detail, 1)
        headline.setSpacing(14)
        self.chart = EstimateChart()
        self.body.addLayout(headline)
        self.body.addWidget(self.chart, 1)

    def draw(self, state: RobotState) -> None:
        """Show the present state."""
        estimate, silent = state.estimate, state.is_stale("report")
        target = state.heartbeat.target_accuracy if state.heartbeat else None
        self.chart.plot(state.history, target, state.clock(), self.period.currentData())
        trusted = estimate is not None and estimate.state == OK and not silent
        accuracy = estimate.accuracy if estimate else None
        self.number.say(percent(accuracy), "accent" if trusted else "quiet")
        if estimate is None:
            self.detail.say("no report has come", "quiet")
        elif silent:
            self.detail.say(f"stale: the last report is {span(state.age('report'))} old", "warn")
        elif not trusted:
            self.detail.say(f"{estimate.state}: {estimate.reason}", "warn")
        else:
            band = f"90 % interval: {percent(estimate.low)} to {percent(estimate.high)}"
            self.detail.say(f"{band}, from {estimate.approaches} approaches")


class DistogramPanel(Card):
    """With α, in the mode that has one."""

    def __init__(self) -> None:
        super().__init__("Distogram")
        self.chart = DistogramChart()
        self.body.addWidget(self.chart, 1)

    def draw(self, state: RobotState) -> None:
        """Show the present state."""
        self.chart.plot(state.distogram, "quiet" if state.is_stale("distogram") else "accent")
        alpha = state.number("alpha")
        correction = f"  ·  α = {alpha:.2f}" if math.isfinite(alpha) else ""
        self.remark.say(f"share of recent frames{correction}", "quiet")
