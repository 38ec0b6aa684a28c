"""Which approach a label would help most with."""

from lvq_perception.learning.prediction import Predictions


def need(answer: Predictions) -> float:
    """The higher, the more there is to learn from this approach: its lack of certainty.

    This is the DGE paper's selection. Novelty in its place saved no labels on road signs.
    """
    return float(1 - answer.certainty.mean())
