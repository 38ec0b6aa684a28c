"""Read an ONNX file, and find the files beside it that hold its weights."""

from collections.abc import Iterator
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError, Message

from lvq_perception.util.errors import LvqError
from lvq_perception.vision.weights import refuse_pointer

_MAX_NAME_BYTES = 127
"""The identities in stored profiles cover no file with a longer name."""


def read_model(path: Path) -> onnx.ModelProto:
    """The model, without the weights that lie in other files."""
    refuse_pointer(path)
    try:
        return onnx.load(path, load_external_data=False)
    except DecodeError as error:
        raise LvqError(
            f"{path} is cut off or is not an ONNX model; "
            "delete it, then fetch, copy or export it again"
        ) from error


def weight_files(path: Path) -> list[Path]:
    """The external data files that are part of the model's identity, sorted by name."""
    entries = (entry for tensor in _tensors(read_model(path)) for entry in tensor.external_data)
    names = sorted({entry.value for entry in entries if entry.key == "location"})
    for name in names:
        if not (file := path.parent / name).is_file():
            raise LvqError(
                f"{path} keeps its weights in {file}, which is missing; "
                "copy that file along with the model"
            )
    return [path.parent / name for name in names if len(name.encode()) <= _MAX_NAME_BYTES]


def _tensors(message: Message) -> Iterator[onnx.TensorProto]:
    """At any depth: a tensor may be an initializer or an attribute, also of a subgraph."""
    if isinstance(message, onnx.TensorProto):
        yield message
        return
    for field, value in message.ListFields():
        if field.message_type is not None:
            for part in [value] if isinstance(value, Message) else value:
                yield from _tensors(part)
