"""DINOv2 with the `detail` read-out. It runs the graph file of the plain network, so a robot that
has that file needs no other."""

import math
from pathlib import Path

from onnx import helper

from lvq_perception.util.arrays import Floats, Pixels
from lvq_perception.util.errors import LvqError
from lvq_perception.vision.model_files import read_model
from lvq_perception.vision.readout import ATTENTION_LAYER, TOKEN_LAYERS, DetailReadout
from lvq_perception.vision.runtime import OnnxBackbone

_LAYERS = 12


class DetailBackbone(OnnxBackbone):
    """Asks the graph for tokens and attention beside its class token, and reads them out."""

    _readout: DetailReadout | None = None

    def _model(self, path: Path) -> bytes:
        model = read_model(path)
        norms = [node for node in model.graph.node if node.op_type == "LayerNormalization"]
        attentions = [node for node in model.graph.node if node.op_type == "Softmax"]
        if (len(norms), len(attentions)) != (2 * _LAYERS + 1, _LAYERS):
            raise LvqError(f"{path} is not the graph of DINOv2; delete it, and fetch it again")
        # Each layer normalises twice, and its first normalisation takes the last layer's tokens.
        tokens = [norms[2 * layer].input[0] for layer in TOKEN_LAYERS]
        wanted = [attentions[ATTENTION_LAYER - 1].output[0], *tokens]
        model.graph.output.extend(map(helper.make_empty_tensor_value_info, wanted))
        return bytes(model.SerializeToString())

    def _run(self, pixels: Pixels) -> Floats:
        feed = self.feed(pixels)
        class_token, attention, *layers = (each[0] for each in self.session.run(None, feed))
        patches = [tokens[1:] for tokens in layers]
        if self._readout is None:  # The constructor's trial run.
            self._readout = DetailReadout(math.isqrt(len(patches[0])), len(class_token))
        return self._readout(feed[self._input][0], class_token, attention[:, 0, 1:], patches)
