"""Compile the published learners' kernels ahead of their first use."""

import numpy as np

from lvq_perception.learning.paper.codebook import Codebook, Steps
from lvq_perception.learning.paper.gmlvq import GMLVQ
from lvq_perception.learning.paper.incremental_glvq import IncrementalGLVQ
from lvq_perception.learning.paper.iolvq import IOLVQ
from lvq_perception.learning.paper.kernels import run_epoch
from lvq_perception.learning.paper.ool import OOL


def warm_up() -> None:
    """Compile or load every kernel, so that no frame and no label has to wait for one."""
    frames, labels = np.eye(2), np.arange(2)
    book = Codebook.of(frames, labels, frames)
    run_epoch(book, book.view(), frames, labels, labels, Steps(0.0, 0.0))
    for learner in OOL(GMLVQ(frames, labels, frames), 2), IOLVQ(2), IncrementalGLVQ(2):
        learner.learn(frames, 0)
        learner.predict(frames)
