"""What every source of frames looks like to the rest of the package."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from numpy.typing import NDArray

from lvq_perception.types import Box
from lvq_perception.util import limits
from lvq_perception.util.arrays import Floats
from lvq_perception.util.errors import LvqError
from lvq_perception.util.labels import clean_label, label_key

_LISTED_CLASSES = 50
_STREAM_CURE = (
    "record the `teach` topic with a bag's frames, or put a video in a folder named after its "
    "label and name the folder above"
)


class LabelledBox(NamedTuple):
    """An object that a person has boxed in a picture. One track's boxes share `approach`."""

    label: str
    box: Box
    approach: int
    crowd: bool = False


@dataclass(frozen=True)
class Item:
    """One frame: its path, or its row or frame number from 0, and what is known about it."""

    name: str | int
    label: str | None
    approach: int
    stamp: float | None = None
    box: Box | None = None
    """The part of the frame that the label is about. It takes the place of the profile's crop."""
    objects: tuple[LabelledBox, ...] = ()
    """All the labelled boxes of a bag's frame, or of a picture that `load_frames` gave."""


class Packed(NamedTuple):
    """A frame that is read but not yet decoded. Equal `content` means an equal frame."""

    content: tuple[bytes | memoryview, ...]
    decode: Callable[[], NDArray[Any]]


@dataclass(frozen=True, eq=False)
class Dataset:
    """Items, and a way to read their frames on demand.

    `read` yields the frames at the given item indices, in that order. In a stream, the approaches
    are known only from gaps in time and from label ranges. `backbone` is the identity of the
    backbone that made the vectors, where the source names it.
    """

    name: str
    items: list[Item] = field(repr=False)
    read: Callable[[Sequence[int]], Iterator[Packed]] = field(repr=False)
    has_images: bool
    is_stream: bool = False
    backbone: str | None = None
    columns: tuple[str, ...] = ()
    """The names of a table's features, if it has a header."""
    layout: str = ""
    """What the source was taken for, in words."""
    partly_labelled: bool = False
    """Whether the source itself says that some items have no label, as a labelling tool does."""

    def packed(self) -> Iterator[Packed]:
        """The frames in item order, for a caller that decodes them itself."""
        return self.read(range(len(self.items)))

    def frames(self) -> Iterator[NDArray[Any]]:
        """The frames in item order, one at a time: `Pixels` if `has_images`, else `Floats`."""
        return (frame.decode() for frame in self.packed())

    def select(self, indices: Iterable[int]) -> "Dataset":
        """These items in this order, with their names and approach numbers as they were."""
        chosen = [range(len(self.items))[index] for index in indices]
        return replace(
            self,
            items=[self.items[index] for index in chosen],
            read=lambda wanted: self.read([chosen[index] for index in wanted]),
        )

    def approaches(self) -> list[list[int]]:
        """The item indices of each approach, in order of first appearance."""
        groups: dict[int, list[int]] = {}
        for index, item in enumerate(self.items):
            groups.setdefault(item.approach, []).append(index)
        return list(groups.values())

    def summary(self) -> str:
        """Which layout was read, and how many items of which classes it holds."""
        counts = Counter(item.label for item in self.items if item.label is not None)
        classes = [f"{label} ({count})" for label, count in counts.most_common(_LISTED_CLASSES)]
        if len(counts) > len(classes):
            classes.append(f"and {len(counts) - len(classes)} more")
        return (
            f"Read {self.name} as {self.layout}: {len(self.items)} items "
            f"of {len(counts)} classes: {', '.join(classes)}."
        )

    def require_labels(self) -> None:
        """Refuse data with an unlabelled item."""
        for item in self.items:
            if item.label is not None:
                continue
            if self.is_stream:
                what, cure = f"frame {item.name}", _STREAM_CURE
            elif self.has_images:
                what = str(item.name)
                cure = "put each image in a folder named after its label, or add the annotations"
            else:
                what, cure = f"row {item.name} (from 0)", "fill the `label` column (`y` in .npz)"
            raise LvqError(f"{self.name}: {what} has no label; {cure}")


class ItemList:
    """Collects items, with one spelling for each label and one number for each approach."""

    def __init__(self) -> None:
        self.items: list[Item] = []
        self._spellings: dict[str, str] = {}
        self._approaches: dict[Hashable, int] = {}

    def add(
        self,
        name: str | int,
        label: str | None,
        approach: Hashable | None,
        where: str,
        stamp: float | None = None,
    ) -> None:
        """Append an item. Without an approach it is its own. Errors begin with `where`."""
        if label is not None:
            try:
                label = clean_label(label)
            except LvqError as error:
                raise LvqError(f"{where}: {error}") from None
            label = self._spellings.setdefault(label_key(label), label)
            if len(self._spellings) > limits.CLASSES:
                raise LvqError(
                    f"{where}: more than {limits.CLASSES} different labels, which is the limit; "
                    "check that they name objects and not single frames"
                )
        key = len(self.items) if approach is None else (label, approach)
        number = self._approaches.setdefault(key, len(self._approaches))
        self.items.append(Item(name, label, number, stamp))


def in_memory(array: NDArray[Any]) -> Packed:
    """A frame that needs no decoding."""
    return Packed((f"{array.dtype}{array.shape}".encode(), array.tobytes()), array.copy)


def of_vectors(name: str, items: list[Item], vectors: Floats) -> Dataset:
    """A data set with one row of `vectors` for each item."""
    return Dataset(
        name, items, lambda rows: (in_memory(vectors[row]) for row in rows), False, layout="a table"
    )
