"""The model that suggests names: fetch it, and turn pictures and names into comparable vectors."""

import base64
import logging
import string
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from onnxruntime import InferenceSession

from lvq_perception.settings import Runtime
from lvq_perception.util.arrays import Floats, Pixels, unit
from lvq_perception.util.errors import LvqError
from lvq_perception.util.places import cache_folder
from lvq_perception.vision.backbones import PROVIDERS
from lvq_perception.vision.graph_cache import graph_in, is_cached, replacing, store_graph
from lvq_perception.vision.manifest import Network, Variant
from lvq_perception.vision.resizing import resize
from lvq_perception.vision.runtime import open_session
from lvq_perception.vision.weights import download_weights, weights_from

log = logging.getLogger(__name__)
SIGLIP = Network(
    "siglip",
    "google/siglip-base-patch16-224",
    revision="7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    sha256="2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8",
    megabytes=813,
    licence="Apache-2.0",
    dimension=768,
    size=224,
    size_step=None,
    enlarge="cubic",
    mean=[0.5] * 3,
    std=[0.5] * 3,
)
_TOKENIZER, _TEXT_LENGTH, _END = "spiece.model", 64, 1


class Encoder(Protocol):
    """Gives unit vectors. A name suits a picture the better, the larger their product is."""

    def picture(self, pixels: Pixels) -> Floats:
        """Of one crop of any size."""

    def name(self, name: str) -> Floats:
        """Of one name, such as `garden hose`."""


class Graphs(NamedTuple):
    """The files of the model's two halves. The text half holds its tokenizer."""

    picture: Path
    text: Path


def fetch_siglip(weights: str = "") -> Graphs:
    """The checked graphs, which are built first if need be. `weights` is as for a backbone."""
    faults = list[str]()
    cached = [cache_folder() / "backbones" / f"siglip-{half}.v1.onnx" for half in Graphs._fields]
    copies = [graph_in(weights, path.name, faults) for path in cached]
    with replacing(faults):
        if not all(c or is_cached(path, faults) for c, path in zip(copies, cached, strict=True)):
            _build(Graphs(*cached), weights)
    return Graphs(*(copy or path for copy, path in zip(copies, cached, strict=True)))


class Siglip:
    """An `Encoder`. Each half is loaded when it is first needed."""

    def __init__(self, runtime: Runtime | None = None) -> None:
        """It runs on the CPU, whatever the runtime's device."""
        runtime = runtime or Runtime()
        self._graphs, self._threads = fetch_siglip(runtime.weights), runtime.threads

    def picture(self, pixels: Pixels) -> Floats:
        """Of one crop of any size."""
        rgb = resize(pixels, SIGLIP.size, SIGLIP.size, SIGLIP.enlarge)[None, ..., ::-1]
        return unit(self._picture_half.run(None, {"pixels": np.ascontiguousarray(rgb)})[0][0])

    def name(self, name: str) -> Floats:
        """Of one name. The model was trained on captions in small letters, without punctuation."""
        from sentencepiece import SentencePieceProcessor

        stored = self._text_half.get_modelmeta().custom_metadata_map[_TOKENIZER]
        words = "".join(" " if c in string.punctuation else c for c in name.lower()).split()
        tokenizer = SentencePieceProcessor(model_proto=base64.b64decode(stored))
        tokens = tokenizer.encode(" ".join(["a photo of a", *words]))[: _TEXT_LENGTH - 1]
        padded = np.array([tokens + [_END] * (_TEXT_LENGTH - len(tokens))], np.int64)
        return unit(self._text_half.run(None, {"tokens": padded})[0][0])

    @cached_property
    def _picture_half(self) -> InferenceSession:
        return open_session(self._graphs.picture, PROVIDERS["cpu"], self._threads)

    @cached_property
    def _text_half(self) -> InferenceSession:
        return open_session(self._graphs.text, PROVIDERS["cpu"], self._threads)


def _build(graphs: Graphs, folder: str) -> None:
    from safetensors import safe_open

    from lvq_perception.vision.graphs.siglip import picture_half, text_half

    if not folder:
        log.warning("fetching SigLIP to suggest names: %d MB, once", SIGLIP.megabytes)
    source = weights_from(folder, SIGLIP) if folder else download_weights(SIGLIP)
    tokenizer = base64.b64encode(_tokenizer(source, may_download=not folder))
    with safe_open(source, framework="numpy") as file:
        model = picture_half(Variant(SIGLIP, SIGLIP.size, int8=True), file.get_tensor)
        store_graph(graphs.picture, model.SerializeToString())
        model = text_half(Variant(SIGLIP, SIGLIP.size, int8=False), file.get_tensor)
        model.metadata_props.add(key=_TOKENIZER, value=tokenizer.decode())
        store_graph(graphs.text, model.SerializeToString())


def _tokenizer(weights: Path, *, may_download: bool) -> bytes:
    from huggingface_hub import hf_hub_download

    file: Path | str = weights.with_name(_TOKENIZER)
    try:
        if may_download and not Path(file).is_file():
            cache = cache_folder() / "hub"
            file = hf_hub_download(
                SIGLIP.repository, _TOKENIZER, revision=SIGLIP.revision, cache_dir=cache
            )
        return Path(file).read_bytes()
    except Exception as error:  # The hub's client passes on the errors of several HTTP libraries.
        cause = str(error).strip().partition("\n")[0]
        raise LvqError(
            f"cannot get {_TOKENIZER} of {SIGLIP.repository} ({cause}); save it beside {weights}"
        ) from error
