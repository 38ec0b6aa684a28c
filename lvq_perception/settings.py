"""Every setting, declared once. ROS parameters, CLI flags and the docs' tables come from here."""

import difflib
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BeforeValidator, Field, TypeAdapter, ValidationError

from lvq_perception.types import Box
from lvq_perception.util.errors import LvqError
from lvq_perception.util.labels import label_key

S = TypeVar("S", bound="Settings")
_MAX_CLEARANCE = 3


@dataclass(frozen=True)
class Setting:
    """What is known about one setting."""

    default: Any
    """Empty for a number that may stay unset, which its group holds as None."""
    help: str
    choices: tuple[str, ...] = ()
    range: tuple[float, float] | None = None
    live: bool = False
    """Whether a node takes a new value while it runs."""
    is_box: bool = False
    check: Callable[[str], object] | None = None
    """Raises `LvqError` for a text of the wrong form."""

    @property
    def kind(self) -> type:
        """The type of its values."""
        return float if self.range and self.default == "" else type(self.default)

    def read(self, name: str, value: Any) -> Any:
        """The value as its writer meant it: `1` for a float, `no` for a switch, `7` for text."""
        text = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
        if self.is_box and text and not Box.parse(text):
            raise LvqError(f"{name} must be x,y,width,height in whole pixels, not {value!r}")
        if self.check is not None:
            self.check(text)
        if self.kind is str and not self.choices:
            return text
        reader, wanted = self._reader
        try:
            return reader.validate_python(str(value).strip().lower())
        except ValidationError:
            raise LvqError(f"{name} must be {wanted}, not {value!r}") from None

    @cached_property
    def _reader(self) -> tuple[TypeAdapter[Any], str]:
        if self.choices:
            choice: Any = Literal[self.choices]
            return TypeAdapter(choice), f"one of {', '.join(self.choices)}"
        if self.range is None:
            return TypeAdapter(bool), "true or false"
        low, high = self.range
        number: Any = Annotated[self.kind, Field(ge=low, le=high), BeforeValidator(float)]
        whole = "whole " if self.kind is int else ""
        return TypeAdapter(number), f"a {whole}number from {low:g} to {high:g}"


def _setting(default: Any, help: str, **more: Any) -> Any:
    setting = Setting("" if default is None else default, help, **more)
    return field(default=default, metadata={"setting": setting})


@dataclass(frozen=True)
class Settings:
    """A group of settings. Each value is checked when the group is made."""

    def __post_init__(self) -> None:
        for name, setting in self.declared().items():
            if (value := getattr(self, name)) is not None or setting.default != "":
                object.__setattr__(self, name, setting.read(name, value))

    @classmethod
    def declared(cls) -> dict[str, Setting]:
        """The settings of this group, by name."""
        return {each.name: each.metadata["setting"] for each in fields(cls)}

    @classmethod
    def chosen(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """Those of the values that belong to this group and are not None or empty."""
        return {name: values[name] for name in cls.declared() if values.get(name) not in (None, "")}

    @classmethod
    def pick(cls: type[S], values: Mapping[str, Any]) -> S:
        """The group, with defaults for whatever the values leave open."""
        return cls(**cls.chosen(values))


def unknown_setting(name: str, known: list[str]) -> str:
    """The complaint about a misspelt name."""
    close = difflib.get_close_matches(name, known, n=1)
    cure = f"did you mean {close[0]!r}?" if close else f"there are: {', '.join(sorted(known))}"
    return f"there is no setting {name!r}; {cure}"


def metres_by_label(text: str) -> dict[str, float]:
    """The setting `clearances`, by `label_key`.

    >>> metres_by_label("Dog toy = 0.2, pond=1")
    {'dog toy': 0.2, 'pond': 1.0}
    """
    metres = {}
    for entry in filter(str.strip, text.split(",")):
        label, _, number = (each.strip() for each in entry.rpartition("="))
        if (
            not (label and re.fullmatch(r"[0-9]*\.?[0-9]+", number))
            or float(number) > _MAX_CLEARANCE
        ):
            raise LvqError(
                f"clearances must be LABEL=METRES, from 0 to {_MAX_CLEARANCE}, with commas between "
                f"them, not {entry.strip()!r}"
            )
        metres[label_key(label)] = float(number)
    return metres


@dataclass(frozen=True)
class VisionSettings(Settings):
    """How a frame becomes a vector."""

    backbone: str = _setting(
        "",
        "A name or preset from `lvq models`, or the path of an .onnx file. A new profile that "
        "names none gets `detail`.",
    )
    crop: str = _setting(
        "full",
        "`objects` finds and follows every object. `foreground`, `full`, `centre` and a box "
        "`x,y,width,height` give one object at most. A camera gets `objects`, unless its profile "
        "was made with another crop than `full`.",
    )


@dataclass(frozen=True)
class Recipe(VisionSettings):
    """Fixed when a profile is made, and taken from the profile from then on."""

    transform: str = _setting(
        "auto",
        "What is done to vectors; `auto` takes square roots of histograms, and of a backbone's "
        "non-negative outputs.",
        choices=("auto", "none", "sqrt"),
    )
    mode: str = _setting(
        "approach",
        "Learn approach by approach, or by the published rules.",
        choices=("approach", "paper"),
    )
    drift_correction: bool = _setting(True, "Adapt the offline model's certainty to new objects.")
    max_prototypes: int = _setting(
        32, "Most prototypes of one class in each model, in mode `approach`.", range=(2, 256)
    )
    estimator: str = _setting(
        "extended",
        "Estimate accuracy from extended distograms, or from the published ones.",
        choices=("extended", "paper"),
    )


@dataclass(frozen=True)
class Runtime(Settings):
    """How the backbone is run on this machine."""

    device: str = _setting("cpu", "ONNX Runtime's provider.", choices=("cpu", "cuda", "tensorrt"))
    threads: int = _setting(1, "Threads for each of the detector and the backbone.", range=(1, 256))
    weights: str = _setting("", "A folder with the backbone's weights, in place of the model hub.")


@dataclass(frozen=True)
class Cores(Settings):
    """What the whole process may use beside the backbone."""

    math_threads: int = _setting(1, "Threads for BLAS and OpenCV.", range=(1, 256))


@dataclass(frozen=True)
class Tracking(Settings):
    """How objects are followed from frame to frame."""

    approach_gap: float = _setting(
        1.0, "Seconds between stamps that begin a new approach.", range=(0.01, 3600), live=True
    )
    region: str = _setting(
        "",
        "The part of the frame to search, as `x,y,width,height` in pixels. "
        "Leave out the horizon and the robot's own body. By default the whole frame.",
        live=True,
        is_box=True,
    )
    region_for: str = _setting(
        "",
        "The size of the frames that `region` is meant for, such as `640x480`. Frames of another "
        "size are a fault. By default, the size of the first frame.",
        live=True,
    )
    detect_interval: float = _setting(
        0.16,
        "With crop `objects`: seconds of stamp time between two passes of the detector. At 0, "
        "every object is detected and named in every frame.",
        range=(0, 1),
        live=True,
    )


@dataclass(frozen=True)
class Streaming(Tracking):
    """How a stream of frames is remembered and asked about."""

    window: int = _setting(
        60, "Recent approaches that the estimate covers.", range=(5, 1000), live=True
    )
    stale_after: float | None = _setting(
        None,
        "Seconds without frames until the estimate is stale. By default a camera gets 2 s, or four "
        "of its usual intervals, and ready vectors get 30 s.",
        range=(0.5, 86400),
        live=True,
    )
    query_interval: float = _setting(
        10.0, "Least seconds between two queries.", range=(0, 86400), live=True
    )
    max_risk: float = _setting(
        0.01,
        "Harmless objects are passed only while the estimated chance of passing an obstacle, "
        "taught or not, is below this.",
        range=(0, 1),
        live=True,
    )
    learning: bool = _setting(True, "False refuses all labels and commands.")
    suggest: bool = _setting(
        False,
        "Suggest names for the inbox's finds. This fetches SigLIP, 813 MB, unless "
        "`lvq models fetch siglip` has done so.",
        live=True,
    )
    words: str = _setting("", "More English names to suggest, with commas between them.", live=True)


@dataclass(frozen=True)
class Camera(Settings):
    """How a node takes in frames."""

    input: str = _setting(
        "raw", "The kind of input to listen to.", choices=("raw", "compressed", "features")
    )
    reliability: str = _setting(
        "auto",
        "QoS of the input; `auto` matches the camera.",
        choices=("auto", "reliable", "best_effort"),
    )
    lossless: bool = _setting(False, "Queue frames instead of letting the newest win. For replay.")

    @property
    def queues(self) -> bool:
        """Whether frames wait their turn. Ready vectors always do, as they cost next to nothing."""
        return self.lossless or self.input == "features"


@dataclass(frozen=True)
class SecondCamera(Settings):
    """A second camera, which shares the profile, the estimate and the networks."""

    second_image: str = _setting(
        "", "Its topic, of the kind that `input` names. Empty for a robot with one camera."
    )
    second_region: str = _setting("", "Its `region`.", live=True, is_box=True)
    second_region_for: str = _setting("", "Its `region_for`.", live=True)


@dataclass(frozen=True)
class Startup(Settings):
    """How the recognizer node starts."""

    profile: str = _setting(
        "",
        "The profile's folder, or `temporary`. By default one for each namespace, "
        "under `$ROS_HOME/lvq_perception`.",
    )
    autostart: bool = _setting(True, "Configure and activate without a lifecycle manager.")


@dataclass(frozen=True)
class Supervision(Settings):
    """What the supervisor asks of the robot."""

    target_accuracy: float = _setting(
        0.8, "The accuracy that the task needs.", range=(0, 1), live=True
    )
    hysteresis: float = _setting(
        0.01,
        "How far above the target the lower bound must climb to win back autonomy.",
        range=(0, 0.5),
        live=True,
    )
    person_accuracy: float = _setting(
        0.98, "How often the person is right.", range=(0, 1), live=True
    )
    max_person_share: float = _setting(
        0.5, "The most cases that the person takes when sharing.", range=(0, 1), live=True
    )
    min_trend: float = _setting(
        0.03,
        "The gain from twice the labels that still counts as improving.",
        range=(0, 1),
        live=True,
    )
    timeout: float = _setting(
        3.0, "Seconds of the recognizer's silence until `delegate`.", range=(1.5, 3600), live=True
    )


@dataclass(frozen=True)
class Ground(Settings):
    """How objects are placed on the ground."""

    camera_height: float = _setting(
        0.0,
        "Metres from the ground to the camera. At 0, the camera's pose is taken from tf.",
        range=(0, 10),
        live=True,
    )
    camera_pitch: float | None = _setting(
        None,
        "Radians by which the camera looks down from the horizon. With `camera_height` it must be "
        "set, even to 0.",
        range=(-1.5708, 1.5708),
        live=True,
    )
    camera_roll: float = _setting(
        0.0,
        "With `camera_height`: radians by which the camera is turned about its view, clockwise as "
        "seen from behind. Upside down is 3.1416.",
        range=(-6.2832, 6.2832),
        live=True,
    )
    ground_frame: str = _setting(
        "base_footprint", "With tf: a frame whose plane z = 0 is the ground.", live=True
    )
    odom_frame: str = _setting(
        "odom", "The odometry's frame in tf, for while nothing comes on `odom`.", live=True
    )
    map_frame: str = _setting(
        "map", "A frame that means the same every day. In it, objects keep their places.", live=True
    )
    max_range: float = _setting(
        3.0,
        "Metres up to which ground is judged, but at most 12 times the camera's height.",
        range=(0.2, 20),
        live=True,
    )
    rectified: bool = _setting(
        False, "Whether the recognizer is given rectified images, such as `image_rect`.", live=True
    )
    clearance: float = _setting(
        0.0,
        "Metres that are marked around an obstacle, beside the planner's own inflation.",
        range=(0, _MAX_CLEARANCE),
        live=True,
    )
    clearances: str = _setting(
        "",
        "The clearances of single classes, such as `droppings=0.2, pond=0.5`.",
        live=True,
        check=metres_by_label,
    )
    living_clearance: float = _setting(
        0.5, "The least clearance of a person or an animal.", range=(0, _MAX_CLEARANCE), live=True
    )
    blade_distance: float = _setting(
        2.5,
        "The blades stop while something living is within so many metres of the robot's frame.",
        range=(0.5, 40),
        live=True,
    )


@dataclass(frozen=True)
class SecondMounting(Settings):
    """Where the second camera is. If the first one's pose comes from tf, so does its."""

    second_camera_info: str = _setting(
        "", "The topic of its calibration. Empty for a robot with one camera."
    )
    second_camera_height: float | None = _setting(
        None, "Its `camera_height`.", range=(0.01, 10), live=True
    )
    second_camera_pitch: float | None = _setting(
        None, "Its `camera_pitch`.", range=(-1.5708, 1.5708), live=True
    )
    second_camera_roll: float = _setting(
        0.0, "Its `camera_roll`.", range=(-6.2832, 6.2832), live=True
    )
    second_camera_yaw: float | None = _setting(
        None,
        "Radians by which it is turned to the left of the first camera. Backwards is 3.1416.",
        range=(-6.2832, 6.2832),
        live=True,
    )
    second_camera_x: float | None = _setting(
        None, "Metres by which it is ahead of the first camera.", range=(-10, 10), live=True
    )
    second_camera_y: float = _setting(
        0.0, "Metres by which it is to the left of the first camera.", range=(-10, 10), live=True
    )


@dataclass(frozen=True)
class Web(Settings):
    """Where the owner's page is served."""

    host: str = _setting(
        "127.0.0.1",
        "The address to listen on. `0.0.0.0` lets a phone in. Any but loopback needs a secret.",
    )
    port: int = _setting(8742, "The port to listen on. 0 takes any free one.", range=(0, 65535))
    always_secret: bool = _setting(
        False, "Ask for the secret on loopback too, as on a machine with other users."
    )


@dataclass(frozen=True)
class Mqtt(Settings):
    """How Home Assistant is reached."""

    broker: str = _setting(
        "", "`HOST`, `mqtt://HOST:PORT`, or with TLS `mqtts://HOST:PORT`. Empty sends nothing."
    )
    username: str = _setting("", "The robot's user at the broker.")
    password_file: str = _setting("", "A file that holds that user's password.")
    ca_file: str = _setting(
        "", "A PEM file of the authority that signed the broker's certificate, if it is your own."
    )
    device_id: str = _setting(
        "", "Tells robots apart at one broker. By default the machine's name and the namespace."
    )
    discovery_prefix: str = _setting("homeassistant", "Home Assistant's setting of this name.")
