"""All that belongs to one camera: frames in, results out, and what a label means.

It starts no thread and reads no clock of its own, so the node, the commands and the tests can all
drive it, and a replay gives the same answers at any speed. Only `networks` that run on threads make
the answers depend on the machine.
"""

from collections.abc import Callable, Container
from dataclasses import replace
from functools import cached_property, partial
from itertools import compress

from lvq_perception.competence.ground import GroundCompetence
from lvq_perception.json_codec.requests import Command, LapCommand, Request
from lvq_perception.mapping.masks import with_boxes
from lvq_perception.profile.space import checked_vectors
from lvq_perception.runtime.naming import name_tracks
from lvq_perception.runtime.robot_state import RobotState
from lvq_perception.runtime.window import Seen
from lvq_perception.settings import Streaming
from lvq_perception.teaching.label_matcher import LabelMatcher
from lvq_perception.teaching.pictures import FrameArchive, KeptFrame, RemotePictures
from lvq_perception.tracking.frames import Content, Frame, Scene, Stream
from lvq_perception.tracking.recent import CameraSnapshot, RecentTracks
from lvq_perception.tracking.record import Sample, TrackRecord
from lvq_perception.tracking.records import Records, Renumbering
from lvq_perception.tracking.scene_reader import SceneReader
from lvq_perception.tracking.workers import AT_ONCE, Networks
from lvq_perception.types import Detection, FrameResult, ObjectResult
from lvq_perception.util.arrays import Pixels
from lvq_perception.vision.camera_monitor import CameraMonitor
from lvq_perception.vision.extractor import is_image

_UNSURE = 0.1
"""The certainty below which an object is named more often."""


class CameraPipeline:
    """One thread calls `step`, `request` and `tick`, and so owns the tracks. Other threads get a
    `snapshot` of them, and may ask for the `fault`."""

    def __init__(
        self,
        robot: RobotState,
        networks: Networks = AT_ONCE,
        settings: Callable[[], Streaming] | None = None,
    ) -> None:
        """`settings` take the place of the robot's, for a camera with a region of its own."""
        self._robot, self._recognizer, self._networks = robot, robot.recognizer, networks
        self._settings, self._clock = settings or robot.settings, robot.clock
        self.pictures, self._archive = RemotePictures(), FrameArchive()
        self._stream, self._recent = Stream(), RecentTracks()
        self._records, self._renumber = Records(robot.next_track), Renumbering(robot.next_track)
        self.least_interval = 0.0
        """As that of `SceneReader`, after the last frame."""
        self._unsure: Container[int] = ()
        self.unsure_elsewhere = frozenset[int]()
        """The tracks that a feature node should name more often, by its own numbers."""
        self._labels = LabelMatcher(
            self._recent, self._archive, robot.label, robot.asked, self._clock
        )
        self._monitor, self.ground = CameraMonitor(), GroundCompetence()
        self._is_taught = -1, False
        """The length of the journal, and whether that is enough to calibrate on."""
        robot.add_camera(self)

    @property
    def snapshot(self) -> CameraSnapshot:
        """The recent tracks, as they stood after the last frame."""
        return self._recent.snapshot

    def kept_frame(self, stamp: float) -> KeptFrame | None:
        """The frame with this stamp, if it is one of the last half minute or so."""
        return self._archive.find(stamp)

    def place(self, frame: Frame) -> None:
        """Note that a frame has arrived. This is needed only for frames that may be dropped."""
        self._stream.place(frame, self._clock(), self._settings().approach_gap)

    def step(
        self,
        frame: Frame,
        publish: Callable[[FrameResult, Pixels | None], None] = lambda result, pixels: None,
    ) -> FrameResult:
        """Find, follow and name the frame's objects. `publish` gets the result and the pixels as
        soon as they are known, before what can wait is done."""
        if not frame.run:
            self.place(frame)
        if frame.epoch != self._recent.epoch:
            self._labels.close_begun()
        content = frame.decode()
        pixels = content if not isinstance(content, Scene) and is_image(content) else None
        scene = self._scene(frame, content)
        records, samples = self._record(frame, scene)
        max_risk = self._settings().max_risk
        answers = name_tracks(self._recognizer, records, scene.detections, max_risk)
        objects = tuple(filter(None, answers))
        if scene.size is None and scene.check:  # A feature node's picture is only the crop.
            objects = tuple(replace(each, box=None) for each in objects)
        self._monitor.note(scene.check, frame.time, self._clock())
        flaw = scene.check.flaw if scene.check else ""
        fault = flaw or self._robot.failures.current() or self.fault()
        result = FrameResult(
            frame.stamp,
            frame.frame_id,
            objects,
            scene.size,
            fault,
            scene.region,
            _with_boxes(scene, objects),
            scene.flow,
            round(scene.ground_age, 3),
        )
        publish(result, pixels)

        self.ground.note(scene.recognised, frame.time)
        self._unsure = {
            record.number
            for record, answer in zip(records, answers, strict=True)
            if answer is None or answer.novel or answer.certainty < _UNSURE
        }
        self.unsure_elsewhere = self._renumber.theirs(self._unsure)
        blind = scene.check is not None and scene.check.blind
        self._remember(frame, list(compress(records, answers)), samples, blind)
        if pixels is not None and self._recognizer.viewer.extractor.detector is not None:
            self._archive.add(frame.stamp, pixels, scene.region, self.least_interval > 0)
        self._labels.close_passed()
        return result

    def request(self, request: Request, last_frame_seen: bool = True) -> None:
        """Take in a label or a command, which came after the frames so far. Its work follows."""
        if not self._robot.accepts(request):
            return
        if isinstance(request, LapCommand):
            self._robot.change_lap(request, self._archive.latest)
        elif isinstance(request, Command):
            if request.follows_labels:
                self._labels.close_begun()
            self._robot.command(request)
        elif not self._robot.label_elsewhere(request, self):
            unseen = "" if last_frame_seen else "the last frame was bad or had to be dropped"
            silence = self._clock() - self._monitor.heard
            self._labels.add(request, silence, self.silence() or unseen)

    def tick(self) -> None:
        """Give up waiting for frames that do not come. Call it a few times a second."""
        self._labels.close_overdue(self._monitor.heard)

    def finish_labels(self) -> None:
        """No more frames will come, so no label need wait for one."""
        self._labels.close_all()

    def fault(self) -> str:
        """What is wrong with the camera, if anything."""
        return self._monitor.fault(self._clock(), self._settings())

    def silence(self) -> str:
        """Says so if no frame of any kind has come for long."""
        return self._monitor.no_frame_reason(self._clock(), self._settings())

    def _scene(self, frame: Frame, content: Content) -> Scene:
        if isinstance(content, Scene):
            ours = self._renumber(content.detections, frame.run, frame.time)
            return content._replace(detections=ours)
        if not is_image(content):
            return Scene([Detection(content)])
        if self._reader.ground:
            self._reader.ground.lap = self._robot.lap
        scene = self._reader(frame, content, self._settings(), self._unsure)
        self.least_interval = self._reader.least_interval
        return scene

    @cached_property
    def _reader(self) -> SceneReader:
        extractor = self._recognizer.viewer.extractor
        return SceneReader(extractor, self._robot.next_track, self._networks)

    def _record(self, frame: Frame, scene: Scene) -> tuple[list[TrackRecord], list[Sample]]:
        """Each detection's record, and the samples that the records have taken."""
        model, area = self._recognizer.model, scene.size[0] * scene.size[1] if scene.size else 0
        detections = [
            replace(d, vector=checked_vectors([d.vector], model.dimension)[0])
            if d.vector is not None
            else d
            for d in scene.detections
        ]
        features = [None if d.vector is None else model.features(d.vector) for d in detections]
        records = self._records.update(detections, features, frame.run, frame.time)
        elsewhere = partial(self.pictures.at, frame.stamp)
        samples = [
            record.add(detection, seen, frame.stamp, frame.epoch, area, elsewhere)
            for record, detection, seen in zip(records, detections, features, strict=True)
            if seen is not None
        ]
        return records, [sample for sample in samples if sample]

    def _remember(
        self, frame: Frame, reported: list[TrackRecord], samples: list[Sample], blind: bool
    ) -> None:
        """Keep what a label may refer to, and pass on the tracks that were seen well enough."""
        for sample in samples:
            sample.picture()
        fresh = [record for record in reported if record.latest in samples]
        self._recent.add(frame, reported, [each.latest for each in fresh if each.latest])
        model = self._recognizer.model
        if self._is_taught[0] != (length := model.history.last):
            self._is_taught = length, not model.missing_for_calibration()
        for record in () if blind else fresh:
            if not record.is_entering:
                self._robot.note(Seen(record.evidence.frozen(), self._clock(), self._is_taught[1]))


def _with_boxes(scene: Scene, objects: tuple[ObjectResult, ...]) -> Pixels | None:
    """The scene's ground mask, in which no reported object is free."""
    if scene.ground is None or scene.size is None:
        return None
    is_carried = scene.ground_age > 0
    boxes = [(each.box, is_carried and each.living is not False) for each in objects if each.box]
    return with_boxes(scene.ground, scene.size, boxes)
