"""The built graphs on disk. With its graph there, a backbone needs neither the hub nor `onnx`."""

from contextlib import suppress
from pathlib import Path

from lvq_perception.util.atomic import write_whole
from lvq_perception.util.errors import LvqError
from lvq_perception.util.places import cache_folder
from lvq_perception.vision.manifest import Variant, parse_variant
from lvq_perception.vision.weights import download_weights, sha256, verify_weights, weights_in

# Raise the number when the graph builders change, so that old graphs are left aside.
_SUFFIX = ".v1.onnx"


def cached_graph(variant: Variant) -> Path:
    """Where the graph of the published weights is kept. It may not exist."""
    return cache_folder() / "backbones" / f"{variant.plain.name}{_SUFFIX}"


def cached_variants() -> list[Variant]:
    """The variants that start without a download or a build."""
    variants = []
    for file in (cache_folder() / "backbones").glob(f"*{_SUFFIX}"):
        with suppress(LvqError):  # Not one of ours.
            variants.append(parse_variant(file.name.removesuffix(_SUFFIX)))
    return variants


def fetch_graph(variant: Variant, weights: str = "") -> Path:
    """The variant's graph, built first if need be.

    `weights` names a folder with the published weights, or with a graph built elsewhere. When it
    is given, the hub is never asked.
    """
    graph = cached_graph(variant)
    if not weights:
        if not graph.is_file():
            _build(variant, download_weights(variant.network), graph)
        return graph
    folder = Path(weights).expanduser()
    if not folder.is_dir():
        raise LvqError(f"{folder} is not a folder; name the folder that holds the weights")
    if copies := sorted(folder.glob(f"{graph.stem}.*onnx")):
        return copies[0]
    source = weights_in(folder, variant.network)
    if variant.network.sha256 is None:
        # Nothing proves that these are the published weights, so they must not pass for them.
        graph = graph.with_suffix(f".{sha256(source)[:16]}.onnx")
    if not graph.is_file():
        _build(variant, source, graph)
    return graph


def _build(variant: Variant, source: Path, graph: Path) -> None:
    from safetensors import SafetensorError, safe_open

    from lvq_perception.vision.graphs import build_graph

    verify_weights(source, variant.network)
    try:
        with safe_open(source, framework="numpy") as file:
            model = build_graph(variant.plain, lambda name: file.get_tensor(name).astype("float32"))
    except (SafetensorError, TypeError, ValueError) as error:
        raise LvqError(
            f"{source} does not hold the weights of {variant.network.repository} ({error}); "
            "download it again"
        ) from error
    store_graph(graph, model.SerializeToString())


def store_graph(path: Path, content: bytes) -> None:
    """Put a built graph into the cache, whole or not at all."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, content, shared=True)
    except OSError as error:
        raise LvqError(
            f"cannot write {path} ({error.strerror}); set LVQ_CACHE to a writable folder with room"
        ) from error
