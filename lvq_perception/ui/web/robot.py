"""The view model, kept up to date on the server's event loop, and the JSON that the page gets."""

import asyncio
import json
import math
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from lvq_perception.json_codec import outputs as codec
from lvq_perception.json_codec.outputs import Json, to_json
from lvq_perception.json_codec.requests import (
    MergeCommand,
    ReviewCommand,
    parse_command,
    parse_teach,
)
from lvq_perception.review_types import ANSWER, DISMISS, SEPARATE
from lvq_perception.ros.tools.monitor_link import MonitorLink
from lvq_perception.ui.passing import LOWER_THE_RISK, TOO_RISKY, passing
from lvq_perception.ui.refusals import refusal_words
from lvq_perception.ui.state import RobotState
from lvq_perception.ui.wording import verdict
from lvq_perception.util.errors import LvqError

T = TypeVar("T")
_BUSY, _IDLE = 0.02, 0.2
"""Seconds between two looks at the topics, with a browser and without."""
_WATCHED = 5.0
"""Seconds after a browser's last request for which the camera stays subscribed."""
_PATIENCE, _ASK_AGAIN = 30.0, 3.0


class WebRobot:
    """Browsers ask for what they can take, so nothing ever queues up for a slow one."""

    def __init__(self, link: MonitorLink) -> None:
        self._link, self._state = link, RobotState(link.send)
        self._asked = self._watched = -math.inf
        self._reviewing = asyncio.Lock()

    async def follow(self) -> None:
        """Take in the robot's messages, until it is cancelled."""
        while True:
            now = self._state.clock()
            self._link.watch_camera(now - self._watched < _WATCHED)
            for kind, content in self._link.take():
                self._state.take(kind, content)
            await asyncio.sleep(_BUSY if now - self._asked < _WATCHED else _IDLE)

    def status(self) -> Json:
        """What every part of the page shows."""
        state, self._asked = self._state, self._state.clock()
        estimate = None if state.is_stale("report") else state.estimate
        beat = None if state.is_stale("decision") else state.heartbeat
        shown = ("state", "reason", "accuracy", "low", "high", "approaches")
        review = state.review and replace(state.review, error=refusal_words(state.review.error))
        return {
            "robot": self._link.namespace,
            "verdict": verdict(beat, estimate, state.classes)._asdict(),
            "target": beat and beat.target_accuracy,
            "estimate": estimate and {key: getattr(estimate, key) for key in shown},
            "complaints": state.complaints if estimate else [],
            "review": to_json(review),
            "too_risky": state.too_risky,
            "risk_words": f"Still avoided. {TOO_RISKY} What helps: {LOWER_THE_RISK}",
            "detector": state.has_detector,
            "second_camera": state.has_second_camera,
            "ground": self._ground() if estimate else None,
            "labels": [each.label for each in state.classes],
            "classes": state.heard("classes"),
        }

    def classes(self, label: str | None = None) -> Json:
        """With their pictures: all of them, or the one with a label, in any spelling."""
        if label is None:
            return codec.classes_to_json(self._state.classes)
        return codec.classes_to_json([known] if (known := self._state.find_class(label)) else [])

    def frame(self, shown: float, is_second: bool) -> Json:
        """The latest shot, unless it is the one that the browser shows already."""
        state = self._state
        self._asked = self._watched = state.clock()
        shot, camera = (state.second_shot, "second ") if is_second else (state.shot, "")
        if shot is None:
            return {"age": None, "blind": not state.is_stale(f"{camera}result")}
        has_node, stamp = self._link.has_obstacle_node(), shot.result.stamp
        said = [passing(state, each.approach, stamp, has_node) for each in shot.result.objects]
        # What the obstacle node says may come after the picture, which is then shown again.
        version = state.heard(f"{camera}picture") + sum(bool(each.action) for each in said) * 1e-6
        fields: Json = {"age": state.age(f"{camera}picture"), "heard": version}
        if shown != fields["heard"]:
            fields |= codec.result_to_json(shot.result)
            fields["picture"] = codec.picture_to_json(shot.jpeg)
            for each, words in zip(fields["objects"], said, strict=True):
                each["passing"] = words._asdict()
        return fields

    async def look_up(self, kind: str, fields: Json) -> Json:
        """The recognizer's answer. It is asked twice, as a new connection may miss a message."""
        ids = [self._state.look_up(kind, fields)]

        def answer() -> Json | None:
            return next(filter(None, map(self._state.answer, ids)), None)

        if (found := await self._wait(answer, _ASK_AGAIN)) is None:
            ids.append(self._state.look_up(kind, fields))
            found = await self._wait(answer, _PATIENCE)
        if found is None or "error" in found:
            raise LvqError(found["error"] if found else "the robot does not answer")
        return found

    async def teach(self, fields: Json) -> Json:
        """Label what the owner pointed at. What is in view by now may be something else."""
        request = parse_teach(json.dumps(fields, ensure_ascii=False))
        if request.approach is None and request.box is None:
            raise LvqError("tap an object or draw a box first")
        return await self._change("teach", fields)

    async def command(self, fields: Json) -> Json:
        """Carry out a correction, or a command for the inbox."""
        text = json.dumps(fields, ensure_ascii=False)
        command = parse_command(text)
        if isinstance(command, MergeCommand):  # It would let a phone name any folder of the robot.
            raise LvqError('"command" must be one of the page\'s; merge with `lvq profile merge`')
        if isinstance(command, ReviewCommand) and command.kind in (ANSWER, DISMISS, SEPARATE):
            async with self._reviewing:  # Else one phone's answer could replace another's.
                waiting = (await self.look_up("waiting", {}))["approaches"]
                if not set(command.approaches) <= set(waiting):
                    raise LvqError("that card was answered elsewhere, so nothing was changed")
                return await self._change("command", fields)
        return await self._change("command", fields)

    def _ground(self) -> Json | None:
        recognised, lap = map(self._state.number, ("ground_recognised", "lap_frames"))
        if math.isnan(recognised):
            return None
        return {"recognised": recognised, "lap_frames": None if math.isnan(lap) else lap}

    async def _change(self, topic: str, fields: Json) -> Json:
        id = self._state.request(topic, fields)
        if (outcome := await self._wait(lambda: self._state.outcome(id), _PATIENCE)) is None:
            raise LvqError("no receipt has come; see under Objects whether it was stored")
        if outcome.reply.receipt is None:
            raise LvqError(outcome.reply.error)
        return {"text": outcome.notice.text, "entry": outcome.change.entry if outcome.change else 0}

    async def _wait(self, result: Callable[[], T | None], seconds: float) -> T | None:
        deadline = self._state.clock() + seconds
        while (found := result()) is None and self._state.clock() < deadline:
            self._asked = self._state.clock()
            await asyncio.sleep(_BUSY)
        return found
