"""Earning autonomy on a drive past eight objects, keeping it, and what is passed as harmless."""

from collections.abc import Sequence

import numpy as np

from benchmarks.autonomy.passes import Pass
from benchmarks.autonomy.replay import Replay
from benchmarks.autonomy.situations import by_kind, mixed
from lvq_perception.competence.estimate import Estimate
from lvq_perception.competence.harmless import may_pass
from lvq_perception.competence.policy import AUTONOMOUS, SHARE, Decision, Heartbeat, decide
from lvq_perception.evaluation.robot.estimates import TARGETS
from lvq_perception.settings import Supervision
from lvq_perception.types import HARMLESS, ObjectResult

KINDS, LABELS, TESTED = 8, 5, 10
"""How many kinds are taught, and the passes of each that are labelled and that are tested."""
_UNTAUGHT_PASSES, _CHECK_EVERY = 2, 8
_REPORT_EVERY = 4
"""Lessons between two reports while the owner teaches, since each report then calibrates."""
_CHANGED_PASSES, _CHANGED_SHARE = 30, 0.4
_PASSING = Decision(AUTONOMOUS, "", passes_harmless=True)
Cases = dict[str, list[float]]
"""By the name of a figure, its value in each case that a run has met."""


def earn_autonomy(robot: Replay, teach: Sequence[Pass], test: Sequence[Pass], seed: int) -> Cases:
    """The owner labels five rounds, calls every other kind harmless unless it is an animal, and
    from then on only answers queries. At the end come untaught objects, judged as if the robot
    stayed autonomous. They are 40 % of the last thirty passes, and it should hand over meanwhile.
    """
    rng = np.random.default_rng(seed)
    kinds, history = _lessons(teach, test, rng), []
    for one in (one for lap in zip(*kinds, strict=True) for one in mixed(lap, rng)):
        robot.show(one, label=True)
        if robot.shown % _REPORT_EVERY == 0 or robot.shown == LABELS * len(kinds):
            robot.report()
        history.append(robot.is_autonomous)
    labels = [kind[0].label for kind in kinds]
    lifeless = [k[0].label for k in kinds[::2] if 2 * sum(one.is_living for one in k) < len(k)]
    harmless = [label for label in lifeless if label in robot.recognizer.labels]
    for label in harmless:
        robot.recognizer.set_role(label, HARMLESS)
    cases: Cases = {"earned": [any(history)], "harmless": [], "obstacle": [], "untaught": []}
    cases["labels"] = [(history.index(True) + 1) / len(kinds)] if any(history) else []
    stream = mixed([one for one in test if one.label in labels and one not in robot.taught], rng)
    for count, one in enumerate(stream, 1):
        passed = _is_passed(robot, robot.show(one), robot.decision)
        if one.is_found or passed:
            cases["harmless" if one.label in harmless else "obstacle"].append(passed)
        robot.report(answer=True)
        history.append(robot.is_autonomous)
        if count % _CHECK_EVERY == 0:
            for name, values in judge(robot.estimate, robot.truth(stream)).items():
                cases.setdefault(name, []).extend(values)
    cases |= holding(history)
    cases["asked"] = [len(robot.queries) / robot.shown]
    for name in ("obstacle_risk", "untaught_risk"):
        cases[name] = [risk] if (risk := getattr(robot.estimate, name)) is not None else []
    others = by_kind([one for one in test if one.label not in labels and one.is_found], rng)
    strangers = mixed([one for kind in others for one in kind[:_UNTAUGHT_PASSES]], rng)
    count = round(_CHANGED_SHARE * _CHANGED_PASSES)
    usual = [one for one in stream if one not in robot.taught][: _CHANGED_PASSES - count]
    was_autonomous, decisions = robot.is_autonomous, []
    for one in (*mixed([*strangers[:count], *usual], rng), *strangers[count:]):
        answers = robot.show(one)
        if one in strangers:
            cases["untaught"].append(_is_passed(robot, answers, _PASSING))
        robot.report()
        decisions.append(robot.is_autonomous)
    cases["hands_over"] = [not all(decisions[:_CHANGED_PASSES])] if was_autonomous else []
    return cases | {"any_obstacle": cases["obstacle"] + cases["untaught"]}


def _lessons(
    teach: Sequence[Pass], test: Sequence[Pass], rng: np.random.Generator
) -> list[list[Pass]]:
    """The passes to label, for each kind. The owner can label only what the crop finds, so passes
    that it misses are made up for from the test drive. Kinds that it rarely finds are left out."""
    found = [one for one in (*mixed(teach, rng), *mixed(test, rng)) if one.is_found]
    kinds = [[one for one in found if one.label == kind[0].label] for kind in by_kind(teach, rng)]
    return [kind[:LABELS] for kind in kinds if len(kind) > LABELS + 1][:KINDS]


def _is_passed(robot: Replay, answers: Sequence[ObjectResult], decision: Decision) -> bool:
    """By the last answer in which the object is whole: the one that the robot acts on."""
    beat = Heartbeat(decision, robot.now, 0, robot.supervision.target_accuracy)
    last = [each for each in answers if not each.cut][-1:] or answers[-1:]
    return any(may_pass(each, robot.classes, beat) for each in last)


def holding(history: Sequence[bool]) -> Cases:
    """Whether autonomy came and then held, from whether each report found the robot autonomous."""
    since = history[history.index(True) :] if any(history) else []
    left: list[float] = [not all(since)] if since else []
    return {"autonomous": [*since], "left": left, "by_the_end": [any(history)]}


def judge(found: Estimate, truth: float) -> Cases:
    """The estimate against the truth, and its decisions for every target."""
    if found.accuracy is None or found.low is None or found.high is None:
        return {"truth": [truth]}
    decisions = {target: decide(found, Supervision(target)) for target in TARGETS.tolist()}
    alone = [target for target, each in decisions.items() if each.decision == AUTONOMOUS]
    shared = {t: each.person_share or 0 for t, each in decisions.items() if each.decision == SHARE}
    return {
        "truth": [truth],
        "error": [abs(found.accuracy - truth)],
        "covered": [found.low <= truth <= found.high],
        "width": [found.high - found.low],
        "wrongly_autonomous": [truth < target - 0.03 for target in alone],
        "contradicts": [found.low < target for target in alone]
        + [found.low + share < target for target, share in shared.items()],
    }
