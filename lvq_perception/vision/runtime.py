"""Backbones that run in ONNX Runtime."""

import ctypes
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from lvq_perception.util import limits
from lvq_perception.util.arrays import Floats, Pixels
from lvq_perception.util.errors import LvqError
from lvq_perception.vision.preprocessing import ImageInput, Preprocessing, input_shapes
from lvq_perception.vision.weights import refuse_pointer

if TYPE_CHECKING:
    import onnxruntime

_FATAL_ONLY = 4
# ONNX Runtime tells these causes apart in its messages only.
_INCOMPLETE = r"INVALID_PROTOBUF|does not have a graph|No graph was found|Missing opset"
_TOO_NEW = r"Unsupported model IR version|support for domain \S+ is till opset"


class OnnxBackbone:
    """A model with one image input. `session.run(None, feed(pixels))` is its bare call."""

    def __init__(
        self,
        path: Path,
        preprocessing: Preprocessing,
        *,
        name: str,
        identity: str,
        provider: str,
        threads: int,
    ) -> None:
        self.name, self.identity, self.provider = name, identity, provider
        self.session = open_session(path, provider, threads, self._model(path))
        inputs, outputs = self.session.get_inputs(), [o.name for o in self.session.get_outputs()]
        self._output = preprocessing.output or outputs[0]
        if self._output not in outputs:
            raise LvqError(f"{path} has no output {self._output!r}; name one of {outputs}")
        try:
            if len(inputs) != 1:
                raise ValueError(f"it has {len(inputs)} inputs")
            self._input = inputs[0].name
            self.dimension = self._try_layouts(inputs[0].shape, inputs[0].type, preprocessing)
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise LvqError(
                f"{path} cannot serve as a backbone ({_one_line(error)}); export it with one "
                "input of shape (1, 3, height, width) or (1, height, width, 3)"
            ) from error
        if not 0 < self.dimension <= limits.VECTOR_LENGTH:
            raise LvqError(
                f"{path} gives {self.dimension} values and the limit is {limits.VECTOR_LENGTH}; "
                "export it with a pooled output"
            )

    def feed(self, pixels: Pixels) -> dict[str, NDArray[Any]]:
        """The session's input for one crop."""
        return {self._input: self._tensor(pixels)}

    def __call__(self, pixels: Pixels) -> Floats:
        """The vector of one crop."""
        try:
            return self._run(pixels)
        except Exception as error:  # As above.
            raise LvqError(
                f"{self.name} failed on a frame ({_one_line(error)}); "
                "check the model and the device's memory"
            ) from error

    def _model(self, path: Path) -> bytes | None:
        """A model to run in place of the file as it is."""
        return None

    def _try_layouts(self, shape: list[Any], kind: str, preprocessing: Preprocessing) -> int:
        """Settle on the first layout that the model runs with, and give its vector's length."""
        errors = []
        for candidate in input_shapes(shape):
            self._tensor = ImageInput(candidate, kind, preprocessing)
            try:
                return len(self._run(np.full((64, 64, 3), 128, np.uint8)))
            except Exception as error:  # As above.
                errors.append(error)
        raise errors[0]

    def _run(self, pixels: Pixels) -> Floats:
        output = self.session.run([self._output], self.feed(pixels))[0]
        return _pool(np.asarray(output, dtype=np.float32), self._tensor.channels_first)


def _pool(output: Floats, channels_first: bool) -> Floats:
    """One vector from a vector, from tokens (1, count, width) or from a feature map."""
    if output.ndim == 4:
        # Of a map's three axes, two of equal length are the spatial ones. Else it is as the input.
        _, first, middle, last = output.shape
        channels_last = first == middle != last or (middle != last and not channels_first)
        return output[0].mean(axis=(0, 1) if channels_last else (1, 2))
    if output.ndim == 3 and output.shape[2] > 1:
        return output[0].mean(axis=0)
    return output.ravel()


def open_session(
    path: Path, provider: str, threads: int, model: bytes | None = None
) -> "onnxruntime.InferenceSession":
    """A session on exactly this provider, for the file or else for the given model."""
    import onnxruntime  # It takes 20 MB, which a process that only calibrates can do without.

    available = onnxruntime.get_available_providers()
    cure = "install onnxruntime-gpu with the libraries it needs, or set the device to cpu"
    if provider not in available:
        raise LvqError(f"this ONNX Runtime has no {provider}; {cure}")
    refuse_pointer(path)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = _FATAL_ONLY
    providers = [provider]
    if provider == "TensorrtExecutionProvider":  # CUDA runs the nodes that TensorRT lacks.
        providers.append("CUDAExecutionProvider")
    try:
        with _file_of(model) if model else nullcontext(str(path)) as file:
            session = onnxruntime.InferenceSession(file, options, providers, enable_fallback=False)
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        text = _one_line(error)
        if re.search(_INCOMPLETE, str(error)):
            raise LvqError(
                f"{path} is cut off or is not an ONNX model ({text}); "
                "delete it, then fetch, copy or export it again"
            ) from error
        if re.search(_TOO_NEW, str(error)):
            raise LvqError(
                f"{path} is too new for ONNX Runtime {onnxruntime.__version__} ({text}); "
                "upgrade onnxruntime, or export the model with a lower IR version and opset"
            ) from error
        if provider != "CPUExecutionProvider":
            raise LvqError(f"{provider} cannot run {path} ({text}); {cure}") from error
        raise LvqError(
            f"ONNX Runtime cannot load {path} ({text}); check that its files are complete, "
            "and that it uses standard operators only"
        ) from error
    # A provider whose libraries are missing is dropped with no more than a log line.
    if session.get_providers()[0] != provider:
        raise LvqError(f"{provider} is installed but did not start; {cure}")
    session.disable_fallback()
    return session


def release_freed_memory() -> None:
    """Loading a graph leaves as much again in freed pieces, which the C library would keep."""
    ctypes.CDLL(None).malloc_trim(0)


@contextmanager
def _file_of(model: bytes) -> Iterator[str]:
    """A file in memory. Given the bytes themselves, a session would hold on to them for good."""
    with os.fdopen(os.memfd_create("model"), "wb") as file:
        file.write(model)
        file.flush()
        yield f"/proc/self/fd/{file.fileno()}"


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split())[-200:]
