"""What a journal's entries add up to, once undo, forget and rename have had their say."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from lvq_perception.util.labels import label_key

OFFLINE, ONLINE, CHECK = "offline", "online", "check"
UNDO, FORGET, RENAME = "undo", "forget", "rename"


@dataclass(frozen=True)
class Entry:
    """One line of the journal, without its frames.

    Three kinds hold frames: `offline` ones made the offline model, `online` ones are lessons,
    and `check` ones serve calibration alone and are never learnt.
    """

    number: int
    kind: str
    label: str = ""
    new_label: str = ""
    refers_to: int = 0
    """For an undo, the entry that it takes back. For a lesson, where its approach began."""
    frames: int = 0
    digest: str = ""
    """Of the vectors."""
    request: str = ""
    """The message that asked for this entry, if it had an id."""
    time: float = 0.0
    first_stamp: float = 0.0
    last_stamp: float = 0.0
    """The stamps that a lesson covers, if its frames came from a stream."""

    @property
    def approach(self) -> int:
        """The same number for all lessons from one approach."""
        return self.refers_to or self.number


@dataclass
class Taught:
    """A label, and the entries with frames that bear it now."""

    label: str
    entries: list[Entry] = field(default_factory=list)
    _counts: dict[tuple[str, ...], tuple[int, int]] = field(default_factory=dict)

    def approaches(self, *kinds: str) -> int:
        """How many approaches there are of these kinds. It counts again only after a lesson."""
        length = len(self.entries)
        if self._counts.get(kinds, (-1, 0))[0] != length:
            found = {entry.approach for entry in self.entries if entry.kind in kinds}
            self._counts[kinds] = length, len(found)
        return self._counts[kinds][1]


class History:
    """The entries in force, and the classes that they make.

    Classes are numbered in the order in which they were first taught, so two journals with the
    same entries in force give the same numbers.
    """

    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self.entries = list(entries)
        self.requests = {entry.request: entry for entry in self.entries if entry.request}
        """The entries by the messages that asked for them, also if they were taken back."""
        undone = {entry.refers_to for entry in self.entries if entry.kind == UNDO}
        self._changes = [e for e in self.entries if e.kind != UNDO and e.number not in undone]
        self._taught: dict[str, Taught] = {}
        for entry in self._changes:
            self._apply(entry)
        self.classes: list[Taught] = []
        self.class_of: dict[int, int] = {}
        """For each offline and online entry in force, in order: its class."""
        self._numbers: dict[str, int] = {}
        self._digests: dict[tuple[str, str, bool], Entry] = {}
        bearers = [(e, taught) for taught in self._taught.values() for e in taught.entries]
        for entry, taught in sorted(bearers, key=lambda pair: pair[0].number):
            self._index(entry, taught)

    @property
    def last(self) -> int:
        """The number of the newest entry, or zero."""
        return len(self.entries)

    def add(self, entry: Entry) -> None:
        """Take in a new entry with frames. A correction needs a new History."""
        self.entries.append(entry)
        if entry.request:
            self.requests[entry.request] = entry
        self._changes.append(entry)
        self._apply(entry)
        self._index(entry, self._taught[label_key(entry.label)])

    def find(self, label: str) -> Taught | None:
        """The class that bears a label, in any spelling."""
        number = self._numbers.get(label_key(label))
        return None if number is None else self.classes[number]

    def label_of(self, entry: Entry) -> str:
        """The label that an entry bears now, or for a check the one that it came with."""
        number = self.class_of.get(entry.number)
        return entry.label if number is None else self.classes[number].label

    def twin(self, label: str, digest: str, kind: str) -> Entry | None:
        """The entry in force that makes a new one with this label and these frames needless."""
        learnt = self._digests.get((label_key(label), digest, False))
        return learnt or self._digests.get((label_key(label), digest, kind == CHECK))

    def in_force(self, *kinds: str) -> list[tuple[Entry, str]]:
        """Entries of these kinds, oldest first, each with the label that it bears now."""
        found = [(e, t.label) for t in self._taught.values() for e in t.entries if e.kind in kinds]
        return sorted(found, key=lambda pair: pair[0].number)

    def approaches(self) -> dict[str, int]:
        """For each label, how many approaches of any kind bear it."""
        return {t.label: t.approaches(OFFLINE, ONLINE, CHECK) for t in self._taught.values()}

    def last_change(self) -> Entry | None:
        """What an undo would take back: the newest lesson, forget or rename."""
        undoable = (e for e in reversed(self._changes) if e.kind in (ONLINE, FORGET, RENAME))
        return next(undoable, None)

    def _apply(self, entry: Entry) -> None:
        key = label_key(entry.label)
        taught = self._taught.setdefault(key, Taught(entry.label))
        if entry.kind == FORGET:
            taught.entries = [kept for kept in taught.entries if kept.kind == OFFLINE]
            if not taught.entries:
                del self._taught[key]
        elif entry.kind == RENAME:
            del self._taught[key]
            target = self._taught.setdefault(label_key(entry.new_label), Taught(entry.new_label))
            target.entries = sorted(target.entries + taught.entries, key=lambda e: e.number)
        else:
            taught.entries.append(entry)

    def _index(self, entry: Entry, taught: Taught) -> None:
        key = label_key(taught.label)
        self._digests[key, entry.digest, entry.kind == CHECK] = entry
        if entry.kind == CHECK:
            return
        if key not in self._numbers:
            self._numbers[key] = len(self.classes)
            self.classes.append(taught)
        self.class_of[entry.number] = self._numbers[key]
