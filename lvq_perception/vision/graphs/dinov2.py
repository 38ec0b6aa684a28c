"""DINOv2 (Oquab et al., 2023), in the layout of Hugging Face's transformers."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from lvq_perception.util.arrays import Floats
from lvq_perception.vision.graphs.builder import Builder, Weights

_LAYERS, _HEAD_WIDTH = 12, 64


def dinov2(graph: Builder, weights: Weights) -> str:
    """The class token after the last normalisation."""
    *_, last = layers(graph, weights)
    return final_norm(graph, weights, last)


def layers(graph: Builder, weights: Weights) -> Iterator[str]:
    """Adds one layer at a time, and yields its tokens: (1, 1 + patches, width), class token first.

    The twelfth and last layer works out the class token alone.
    """
    x = _tokens(graph, weights)
    for number in range(_LAYERS):
        layer, last = f"encoder.layer.{number}", number == _LAYERS - 1
        mixed = _attention(graph, weights, layer, norm(graph, weights, f"{layer}.norm1", x), last)
        x = graph.op("Add", _class_token(graph, x) if last else x, mixed)
        x = graph.op("Add", x, _mlp(graph, weights, layer, x))
        yield x


def final_norm(graph: Builder, weights: Weights, x: str) -> str:
    """The normalisation that follows the last layer."""
    return norm(graph, weights, "layernorm", x)


def _tokens(graph: Builder, weights: Weights) -> str:
    kernel, bias = pair(weights, "embeddings.patch_embeddings.projection")
    width, patch = len(kernel), kernel.shape[-1]
    x = graph.op("Conv", graph.image(), kernel, bias, strides=[patch, patch])
    x = graph.op("Transpose", graph.op("Reshape", x, [1, width, -1]), perm=[0, 2, 1])
    x = graph.op("Concat", weights("embeddings.cls_token"), x, axis=1)
    published = weights("embeddings.position_embeddings")[0]
    return graph.op("Add", x, _positions(published, graph.variant.size // patch))


def _positions(published: Floats, side: int) -> Floats:
    """The position embeddings, resampled bicubically to a grid of `side` × `side` patches."""
    old = math.isqrt(len(published) - 1)
    planes = published[1:].T.reshape(-1, old, old)
    grid = [cv2.resize(p, (side, side), interpolation=cv2.INTER_CUBIC).ravel() for p in planes]
    return np.vstack([published[:1], np.transpose(grid)])


def _attention(graph: Builder, weights: Weights, layer: str, x: str, class_only: bool) -> str:
    parts = [pair(weights, f"{layer}.attention.attention.{p}") for p in ("query", "key", "value")]
    width = len(parts[0][0])
    parts[0] = (parts[0][0] / math.sqrt(_HEAD_WIDTH), parts[0][1] / math.sqrt(_HEAD_WIDTH))
    joint = graph.dense(x, np.vstack([w for w, _ in parts]), np.hstack([b for _, b in parts]))
    joint = graph.op("Reshape", joint, [1, -1, 3 * width // _HEAD_WIDTH, _HEAD_WIDTH])
    query, key, value = graph.ops(3, "Split", joint, axis=2)
    if class_only:
        query = _class_token(graph, query)
    query, value = (graph.op("Transpose", part, perm=[0, 2, 1, 3]) for part in (query, value))
    scores = graph.op("MatMul", query, graph.op("Transpose", key, perm=[0, 2, 3, 1]))
    x = graph.op("MatMul", graph.op("Softmax", scores, axis=-1), value)
    x = graph.op("Reshape", graph.op("Transpose", x, perm=[0, 2, 1, 3]), [1, -1, width])
    gain = weights(f"{layer}.layer_scale1.lambda1")
    weight, bias = pair(weights, f"{layer}.attention.output.dense")
    return graph.dense(x, weight * gain[:, None], bias * gain)


def _mlp(graph: Builder, weights: Weights, layer: str, x: str) -> str:
    x = norm(graph, weights, f"{layer}.norm2", x)
    x = graph.dense(x, *pair(weights, f"{layer}.mlp.fc1"))
    # GELU, spelt in the way that ONNX Runtime fuses into one kernel.
    gate = graph.op("Add", graph.op("Erf", graph.op("Div", x, math.sqrt(2))), 1.0)
    x = graph.op("Mul", graph.op("Mul", x, gate), 0.5)
    gain = weights(f"{layer}.layer_scale2.lambda1")
    weight, bias = pair(weights, f"{layer}.mlp.fc2")
    return graph.dense(x, weight * gain[:, None], bias * gain)


def norm(graph: Builder, weights: Weights, name: str, x: str) -> str:
    """The layer normalisation with this published name."""
    return graph.op("LayerNormalization", x, *pair(weights, name), epsilon=1e-6)


def _class_token(graph: Builder, x: str) -> str:
    return graph.op("Gather", x, [0], axis=1)


def pair(weights: Weights, name: str) -> tuple[Floats, Floats]:
    """The weight and the bias of the layer with this published name."""
    return weights(f"{name}.weight"), weights(f"{name}.bias")
