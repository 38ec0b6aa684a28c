"""The published networks, and the names of their variants."""

import re
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from lvq_perception.util.errors import LvqError
from lvq_perception.vision import readout

SIZES = range(28, 1025)
_DETAIL_NETWORK, _DETAIL_MIN_SIZE = "dinov2-small", 56


@dataclass(frozen=True)
class Network:
    """One entry of `backbones.yaml`."""

    name: str
    repository: str
    revision: str | None
    sha256: str | None
    megabytes: int
    licence: str
    dimension: int
    size: int
    size_step: int | None
    enlarge: str
    mean: list[float]
    std: list[float]


@dataclass(frozen=True)
class Variant:
    """A network at one input size and precision, and the way that its vector is read out."""

    network: Network
    size: int
    int8: bool
    detail: bool = False

    @property
    def name(self) -> str:
        """The canonical name, which leaves out the size that the network was published with."""
        size = "" if self.size == self.network.size else f"-{self.size}"
        return self.network.name + size + "-int8" * self.int8 + "-detail" * self.detail

    @property
    def dimension(self) -> int:
        """Of its vectors."""
        return readout.DIMENSION if self.detail else self.network.dimension

    @property
    def plain(self) -> "Variant":
        """The variant with the network's own output. Both run the same graph."""
        return replace(self, detail=False)


@cache
def _manifest() -> dict[str, Any]:
    return yaml.safe_load(Path(__file__).with_name("backbones.yaml").read_text(encoding="utf-8"))


def presets() -> dict[str, str]:
    """The canonical name that each preset stands for."""
    return dict(_manifest()["presets"])


def networks() -> dict[str, Network]:
    """The published networks, by name."""
    return {name: Network(name, **entry) for name, entry in _manifest()["networks"].items()}


def parse_variant(name: str) -> Variant:
    """The variant that a preset or `NETWORK[-SIZE][-int8][-detail]` stands for.

    >>> parse_variant("ResNet18-224-int8").name
    'resnet18-int8'
    """
    text = name.strip().lower()
    parts = re.fullmatch(r"(.+?)(?:-([0-9]{1,6}))?(-int8)?(-detail)?", presets().get(text, text))
    network = networks().get(parts[1]) if parts else None
    if parts is None or network is None:
        known = ", ".join([*presets(), *networks(), "rg"])
        raise LvqError(
            f"there is no backbone {name!r}; use one of {known}, "
            "a variant such as resnet18-128-int8, or the path of an .onnx file"
        )
    size = int(parts[2] or network.size)
    if size != network.size:
        if network.size_step is None:
            raise LvqError(f"{network.name} runs at {network.size} px only; leave the size out")
        if size % network.size_step or size not in SIZES:
            raise LvqError(
                f"{network.name} cannot run at {size} px; "
                f"use a multiple of {network.size_step} from {SIZES[0]} to {SIZES[-1]}"
            )
    if parts[4] and (network.name != _DETAIL_NETWORK or size < _DETAIL_MIN_SIZE):
        raise LvqError(
            f"the detail read-out needs {_DETAIL_NETWORK} at {_DETAIL_MIN_SIZE} px or more; "
            "leave -detail out"
        )
    return Variant(network, size, int8=bool(parts[3]), detail=bool(parts[4]))
