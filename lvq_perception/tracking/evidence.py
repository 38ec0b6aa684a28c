"""What a track contributes to the accuracy estimate."""

import itertools
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from lvq_perception.util.arrays import Floats

T = TypeVar("T")
MAX_EVIDENCE_VECTORS = 16
CUT, OVERLAPPED, WHOLE = range(3)
"""How well a view shows its object."""
new_evidence_id = itertools.count(1).__next__


@dataclass
class EvenSample(Generic[T]):
    """An even sample of a sequence of any length."""

    most: int
    kept: list[T] = field(default_factory=list)
    count: int = 0
    _stride: int = 1

    def add(self, item: T) -> bool:
        """Offer the next item; true if it is taken. When there are too many, every other goes."""
        if taken := self.count % self._stride == 0:
            self.kept.append(item)
        self.count += 1
        if len(self.kept) > self.most:
            self.kept, self._stride = self.kept[::2], 2 * self._stride
        return taken


@dataclass(frozen=True, eq=False)
class Evidence:
    """An `EvidenceLog` as it stood at one moment, for other threads."""

    id: int
    approach: int
    """The latest track that it comes from. Zero if that is not known."""
    vectors: tuple[Floats, ...]
    weight: float
    """How well it was seen, up to 1."""
    revision: int = 0
    """Changes whenever the vectors do."""
    is_speck: bool = False
    """Whether its box has always been tiny, as that of a bare spot or a fallen leaf is."""


@dataclass(eq=False)
class EvidenceLog:
    """The best views of one object so far.

    Tracks that are told apart by appearance share one, if the later only shows again what the
    earlier did.
    """

    id: int = field(default_factory=new_evidence_id)
    approach: int = 0
    vectors: EvenSample[Floats] = field(default_factory=lambda: EvenSample(MAX_EVIDENCE_VECTORS))
    quality: int = CUT
    """Of its vectors. It keeps only the best kind of view."""
    weight: float = 1.0
    emerged: float | None = None
    """The stream time at which the crop found it, if that was in the middle of a stream. There it
    may be a flicker, or a patch of other ground."""
    is_speck: bool = False
    _revision: int = 0

    def add(self, vector: Floats, quality: int, anew: bool = False) -> bool:
        """Offer a view; true if it is as good as the others. A better one replaces them."""
        if anew or quality > self.quality:
            self.vectors = EvenSample(MAX_EVIDENCE_VECTORS, [vector], 1)
            self._revision += 1
        elif quality == self.quality:
            self._revision += self.vectors.add(vector)
        self.quality = max(quality, self.quality)
        return quality == self.quality

    def frozen(self) -> Evidence:
        """As it stands now."""
        vectors = tuple(self.vectors.kept)
        return Evidence(self.id, self.approach, vectors, self.weight, self._revision, self.is_speck)
