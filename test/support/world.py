"""Simulated vectors: objects that look a little different on each approach and in each frame."""

import numpy as np


class World:
    def __init__(self, objects=4, dimension=16, spread=0.25, noise=0.03, seed=0):
        self.rng, self.spread, self.noise = np.random.default_rng(seed), spread, noise
        self.centres = self.rng.normal(size=(objects, dimension))

    def approach(self, number, frames=5):
        """(frames, d) vectors of one object."""
        look = self.centres[number] + self.rng.normal(0, self.spread, self.centres.shape[1])
        return (look + self.rng.normal(0, self.noise, (frames, len(look)))).astype(np.float32)

    def stranger(self, frames=5):
        """An approach of something far from every object."""
        return self.approach(0, frames) + self.rng.normal(0, 4, self.centres.shape[1])

    def lessons(self, count, frames=5):
        """(label, vectors) for each object in turn."""
        numbers = [n % len(self.centres) for n in range(count)]
        return [(f"object {number}", self.approach(number, frames)) for number in numbers]
