"""ResNet-18 (He et al., 2016), in the layout of timm and torchvision."""

import numpy as np

from lvq_perception.vision.graphs.builder import Builder, Weights


def resnet18(graph: Builder, weights: Weights) -> str:
    """The mean of the last feature map."""

    def normalised(x: str, convolution: str, norm: str, stride: int = 1) -> str:
        """A convolution with its batch normalisation folded in."""
        gain = weights(f"{norm}.weight") / np.sqrt(weights(f"{norm}.running_var") + 1e-5)
        kernel = weights(f"{convolution}.weight") * gain[:, None, None, None]
        bias = weights(f"{norm}.bias") - weights(f"{norm}.running_mean") * gain
        return graph.convolution(x, kernel, bias, stride)

    x = graph.relu(normalised(graph.image(), "conv1", "bn1", stride=2))
    x = graph.feature_map(graph.op("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4))
    for stage in (1, 2, 3, 4):
        for number in (0, 1):
            block = f"layer{stage}.{number}"
            stride = 2 if stage > 1 and number == 0 else 1
            y = graph.relu(normalised(x, f"{block}.conv1", f"{block}.bn1", stride))
            y = graph.feature_map(normalised(y, f"{block}.conv2", f"{block}.bn2"))
            if stride > 1:
                x = normalised(x, f"{block}.downsample.0", f"{block}.downsample.1", stride)
                x = graph.feature_map(x)
            x = graph.relu(graph.op("Add", x, y))
    return graph.op("GlobalAveragePool", x)
