"""ONNX graphs built straight from published weights. The only importer of `onnx`.

Every graph takes one RGB image as bytes, of shape (1, size, size, 3), and gives (1, dimension).
"""

from onnx import ModelProto

from lvq_perception.vision.graphs.builder import Builder, Weights
from lvq_perception.vision.graphs.calibration import measure_ranges
from lvq_perception.vision.graphs.dinov2 import dinov2
from lvq_perception.vision.graphs.resnet import resnet18
from lvq_perception.vision.graphs.vgg import vgg19
from lvq_perception.vision.manifest import Variant

_ARCHITECTURES = {"dinov2-small": dinov2, "resnet18": resnet18, "vgg19": vgg19}


def build_graph(variant: Variant, weights: Weights) -> ModelProto:
    """The variant's graph, from weights under their published names."""
    architecture = _ARCHITECTURES[variant.network.name]
    graph = Builder(variant)
    vector = architecture(graph, weights)
    if variant.int8 and graph.feature_maps:
        graph = Builder(variant, measure_ranges(graph.probe(), variant.size))
        vector = architecture(graph, weights)
    return graph.finish(vector)
