"""The `recognizer` lifecycle node."""

import gc
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from sensor_msgs.msg import Image
from std_msgs.msg import String

from lvq_perception.json_codec.requests import MessageError, Request, parse_command, parse_teach
from lvq_perception.profile.space import camera_crop
from lvq_perception.recognizer import Recognizer
from lvq_perception.ros.convert import typed
from lvq_perception.ros.convert.diagnostics import status
from lvq_perception.ros.convert.messages import REQUESTS, vector_of
from lvq_perception.ros.nodes.parameters import Parameters
from lvq_perception.ros.topics.camera import CameraInput
from lvq_perception.ros.topics.feature_link import FeatureLink
from lvq_perception.ros.topics.ordered_subscriptions import OrderedSubscriptions
from lvq_perception.ros.topics.outputs import Outputs
from lvq_perception.ros.topics.review import ReviewTopics
from lvq_perception.ros.topics.second_camera import SecondCameraInput
from lvq_perception.ros.topics.services import Services
from lvq_perception.ros.topics.unwatched import UnwatchedPublishers
from lvq_perception.runtime.node_address import NodeAddress, announced, default_profile
from lvq_perception.runtime.session import Session
from lvq_perception.settings import Camera, Cores, Recipe, Runtime, SecondCamera, Startup, Streaming
from lvq_perception.tracking.frames import Content
from lvq_perception.types import FIRST, SECOND, Box, Reply
from lvq_perception.util.arrays import Pixels
from lvq_perception.util.cores import share_cores
from lvq_perception.util.errors import LvqError
from lvq_perception.vision.decoding import decode_compressed
from lvq_perception.vision.runtime import release_freed_memory

GROUPS = Startup, Recipe, Runtime, Cores, Camera, SecondCamera, Streaming


class RecognizerNode(LifecycleNode, UnwatchedPublishers):
    """Configured, it holds the profile and the backbone. Active, it listens and reports."""

    def __init__(self) -> None:
        # Before the rest, since rclpy calls `destroy_node` if a signal interrupts its start.
        self._configured, self._active = ExitStack(), ExitStack()
        super().__init__("recognizer", automatically_declare_parameters_from_overrides=True)
        self._recognizer: Recognizer | None = None
        self._session: Session | None = None
        self._camera: CameraInput | None = None
        self._second: SecondCameraInput | None = None
        self._failure, self._ordered = "", OrderedSubscriptions(self)
        self._settings = Parameters(self, *GROUPS, running=lambda: self._recognizer is not None)

    def start(self) -> None:
        """Configure and activate, unless a lifecycle manager is to do that."""
        if self._settings.group(Startup).autostart:
            for transition in (self.trigger_configure, self.trigger_activate):
                if transition() != TransitionCallbackReturn.SUCCESS:
                    raise LvqError(self._failure)
        typed.say_if_missing(self)

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Open the profile, load the backbone, and offer the topics."""
        return self._attempt(self._configure, self._configured)

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Take frames and labels."""
        return self._attempt(self._activate, self._active)

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Finish the lessons that have come, and fall silent."""
        self._active.close()
        self._collect_garbage()
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: LifecycleState | None = None) -> TransitionCallbackReturn:
        """Release the profile and the backbone."""
        self._active.close()
        self._configured.close()
        self._collect_garbage()
        return TransitionCallbackReturn.SUCCESS

    on_shutdown = on_error = on_cleanup

    def destroy_node(self) -> None:
        """Save the state first."""
        self._active.close()
        self._configured.close()
        super().destroy_node()

    def _collect_garbage(self) -> None:
        """A session refers to itself in circles, which hold its frames and the backbone. Python
        would let a dozen of them pile up before it looks."""
        gc.collect()
        # rclpy keeps a dead reference to each publisher, subscription and timer that is gone.
        for group in (self.default_callback_group, self._ordered.group):
            group.entities -= {each for each in group.entities if each() is None}

    def _attempt(self, step: Callable[[], None], acquired: ExitStack) -> TransitionCallbackReturn:
        try:
            step()
        except Exception as error:  # rclpy would swallow it without a word.
            acquired.close()
            self._failure = str(error) if isinstance(error, LvqError | OSError) else repr(error)
            if not self._settings.group(Startup).autostart or self.executor is not None:
                self.get_logger().error(self._failure)
            return TransitionCallbackReturn.FAILURE
        return TransitionCallbackReturn.SUCCESS

    def _configure(self) -> None:
        stack, values = self._configured, self._settings.values
        share_cores(self._settings.group(Cores).math_threads)
        takes_images = self._settings.group(Camera).input != "features"
        overrides = Recipe.chosen(values) | Runtime.chosen(values)
        folder = self._profile_folder()
        if takes_images and "crop" not in overrides:
            overrides["crop"] = camera_crop(folder)
        recognizer = Recognizer(folder, images=takes_images, **overrides)
        self._recognizer = stack.enter_context(recognizer)
        stack.callback(setattr, self, "_recognizer", None)
        recognizer.model.warm_up()
        release_freed_memory()
        cameras = [FIRST, SECOND] if self._settings.group(SecondCamera).second_image else [FIRST]
        if SECOND in cameras and not (takes_images and recognizer.viewer.extractor.detector):
            raise LvqError("a second camera needs `crop: objects`, and `input` raw or compressed")
        self._facts = {
            "backbone": recognizer.profile.header.recipe.backbone or None,
            "provider": recognizer.viewer.extractor.backbone.provider if takes_images else None,
            "profile": recognizer.profile.folder.absolute(),
        }
        self._outputs = stack.enter_context(
            closing(Outputs(self, self._health, self._crop, cameras))
        )
        stack.callback(delattr, self, "_outputs")
        for topic, parse in (("~/teach", parse_teach), ("~/command", parse_command)):
            subscription = self._ordered.subscribe(
                String, topic, partial(self._take, parse), REQUESTS
            )
            stack.callback(self._ordered.unsubscribe, subscription)
        if typed.srv:
            services = Services(self, recognizer, self._put_after_frames, self._region)
            self._outputs.tell_services = stack.enter_context(closing(services)).on_reply
        topics = map(self.resolve_topic_name, ("~/command", "~/taught"))
        address = NodeAddress(self.context.get_domain_id(), self.get_namespace(), *topics)
        stack.enter_context(announced(recognizer.profile.folder, address))

    def _activate(self) -> None:
        assert self._recognizer is not None
        stack, camera = self._active, self._settings.group(Camera)
        streaming = partial(self._settings.group, Streaming)
        second_image = self._settings.group(SecondCamera).second_image
        second = self._second_settings if second_image else None
        session = Session(
            self._recognizer, streaming, self._outputs, lossless=camera.queues, second=second
        )
        review = stack.enter_context(closing(ReviewTopics(self, session.robot.review)))
        self._outputs.tell_review = review.on_report
        self._session = stack.enter_context(closing(session))
        stack.callback(setattr, self, "_session", None)
        read: Callable[[Image], Content] = vector_of
        if camera.input == "features":
            link = FeatureLink(self, self._ordered, self._recognizer, session.camera)
            read = stack.enter_context(closing(link)).read
        self._camera = stack.enter_context(
            closing(CameraInput(self, self._ordered, camera, session.put_frame, read))
        )
        stack.callback(setattr, self, "_camera", None)
        if second_image:
            own = SecondCameraInput(self, self._ordered, camera, session.put_frame, second_image)
            self._second = stack.enter_context(closing(own))
            stack.callback(setattr, self, "_second", None)
            if own.topic == self._camera.topic:
                raise LvqError(f"both cameras are given {own.topic}; correct `second_image`")
        watch = self.create_timer(1.0, self._watch, clock=Clock(clock_type=ClockType.STEADY_TIME))
        stack.callback(self.destroy_timer, watch)
        session.start()
        self.get_logger().info(
            f"listening on {self._camera.topic}, with the profile "
            f"{self._recognizer.profile.folder} ({len(self._recognizer.labels)} classes)"
        )

    def _second_settings(self) -> Streaming:
        return _with_own_region(self._settings.group(Streaming), self._settings.group(SecondCamera))

    def _watch(self) -> None:
        """The thread that reports may be the one that has failed."""
        if self._session and self._session.robot.failures.current():
            self._outputs.publish_health()

    def _profile_folder(self) -> Path:
        profile = self._settings.group(Startup).profile
        if profile == "temporary":
            return Path(self._configured.enter_context(tempfile.TemporaryDirectory(prefix="lvq_")))
        return Path(profile or default_profile(self.get_namespace())).expanduser()

    def _region(self) -> Box | None:
        return Box.parse(self._settings.group(Streaming).region)

    def _take(self, parse: Callable[[str], Request], message: String) -> None:
        try:
            self._put(parse(message.data))
        except MessageError as error:
            self._outputs.on_reply(Reply(error.id, error=str(error)))

    def _put(self, request: Request) -> None:
        if self._session is None:
            raise MessageError("the recognizer is not active; activate it", request.id)
        self._session.put_request(request)

    def _put_after_frames(self, request: Request) -> None:
        """A service's request must not overtake the frames that were sent before it."""
        self._ordered.drain()
        self._put(request)

    def _health(self) -> list[DiagnosticStatus]:
        statuses = []
        if (session := self._session) and (camera := self._camera) and self._recognizer:
            region = self._settings.group(Streaming).region or None
            statuses.append(
                camera.status(
                    session.worker, region=region, crop=self._recognizer.viewer.crop, **self._facts
                )
            )
        if session and (second := self._second):
            statuses.append(second.status(session.workers[SECOND]))
            fault = session.cameras[SECOND].fault() or session.cameras[SECOND].silence()
            level = DiagnosticStatus.ERROR if fault else DiagnosticStatus.OK
            message = f"the second camera is blind: {fault}" if fault else "no fault is seen"
            statuses.append(status(self, "second camera", level, message, {}))
        if complaints := "; ".join(self._settings.complaints):
            statuses.append(status(self, "parameters", DiagnosticStatus.WARN, complaints, {}))
        return statuses

    def _crop(self, stamp: float) -> Pixels | None:
        jpeg = self._session and self._session.camera.pictures.get(stamp)
        try:
            return decode_compressed(jpeg) if jpeg else None
        except LvqError:  # The vector beside it is still of use.
            return None


@lru_cache(maxsize=1)
def _with_own_region(shared: Streaming, own: SecondCamera) -> Streaming:
    return replace(shared, region=own.second_region, region_for=own.second_region_for)
