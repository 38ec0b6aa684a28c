"""Which approach a label would help most with."""

from lvq_perception.learning.prediction import Predictions


def need(answer: Predictions) -> float:
    """The higher, the more there is to learn from this approach: its mean novelty.

    That is high both between two classes and far from all, whereas low certainty finds only the
    first kind and passes over objects that were never taught.
    """
    return float(answer.novelty.mean())
