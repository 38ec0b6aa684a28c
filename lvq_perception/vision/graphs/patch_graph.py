"""The detector's graph: the first nine layers of DINOv2, on a grid of any shape."""

import math

import numpy as np
from onnx import ModelProto, TensorProto

from lvq_perception.vision.graphs.builder import Builder, Weights
from lvq_perception.vision.graphs.dinov2 import _attention, _mlp, _norm, _pair
from lvq_perception.vision.manifest import Variant

_LAYERS = 9


def patch_graph(variant: Variant, weights: Weights) -> ModelProto:
    """From `patches` and the matrices `rows` and `columns` that resample the positions."""
    graph = Builder(variant)
    kernel, bias = _pair(weights, "embeddings.patch_embeddings.projection")
    width = len(kernel)
    mean, std = (255 * np.array(v) for v in (variant.network.mean, variant.network.std))
    kernel = kernel.transpose(0, 2, 3, 1) / std
    bias = bias - (kernel * mean).sum(axis=(1, 2, 3))
    kernel = kernel[..., ::-1].reshape(width, -1)
    x = graph.input("patches", TensorProto.UINT8, [1, "count", kernel.shape[1]])
    x = graph.op("MatMul", graph.op("Cast", x, to=TensorProto.FLOAT), kernel.T)
    published = weights("embeddings.position_embeddings")[0]
    side = math.isqrt(len(published) - 1)
    rows, columns = (graph.input(n, TensorProto.FLOAT, [n, side]) for n in ("rows", "columns"))
    places = graph.op("MatMul", rows, (published[1:] + bias).reshape(side, -1))
    places = graph.op("MatMul", columns, graph.op("Reshape", places, [-1, side, width]))
    x = graph.op("Add", x, graph.op("Reshape", places, [1, -1, width]))
    x = graph.op("Concat", weights("embeddings.cls_token") + published[0], x, axis=1)
    for number in range(_LAYERS):
        layer = f"encoder.layer.{number}"
        normed = _norm(graph, weights, f"{layer}.norm1", x)
        x = graph.op("Add", x, _attention(graph, weights, layer, normed, False))
        x = graph.op("Add", x, _mlp(graph, weights, layer, x))
    return graph.finish_with(tokens=_norm(graph, weights, "layernorm", x))
