"""VGG19 (Simonyan and Zisserman, 2015), in the layout of timm."""

from lvq_perception.vision.graphs.builder import Builder, Weights

# The convolutions between two poolings, by their place in `features`.
STAGES = ((0, 2), (5, 7), (10, 12, 14, 16), (19, 21, 23, 25), (28, 30, 32, 34))


def vgg19(graph: Builder, weights: Weights) -> str:
    """The values before the last layer."""
    x = graph.image()
    for stage in STAGES:
        for place in stage:
            kernel, bias = weights(f"features.{place}.weight"), weights(f"features.{place}.bias")
            x = graph.relu(graph.convolution(x, kernel, bias))
        x = graph.feature_map(graph.op("MaxPool", x, kernel_shape=[2, 2], strides=[2, 2]))
    x = graph.op("Flatten", x)
    # timm keeps the hidden layers as convolutions whose kernels cover the whole map.
    for layer in ("pre_logits.fc1", "pre_logits.fc2"):
        kernel, bias = weights(f"{layer}.weight"), weights(f"{layer}.bias")
        x = graph.op("Relu", graph.dense(x, kernel.reshape(len(kernel), -1), bias))
    return x
