"""The published networks, and the names of their variants."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from lvq_perception.util.errors import LvqError

SIZES = range(28, 1025)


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
    """A network at one input size and precision."""

    network: Network
    size: int
    int8: bool

    @property
    def name(self) -> str:
        """The canonical name, which leaves out the size that the network was published with."""
        size = "" if self.size == self.network.size else f"-{self.size}"
        return self.network.name + size + ("-int8" if self.int8 else "")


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
    """The variant that a preset or a name of the form `NETWORK[-SIZE][-int8]` stands for.

    >>> parse_variant("ResNet18-224-int8").name
    'resnet18-int8'
    """
    text = name.strip().lower()
    parts = re.fullmatch(r"(.+?)(?:-([0-9]{1,6}))?(-int8)?", presets().get(text, text))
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
    return Variant(network, size, int8=bool(parts[3]))
