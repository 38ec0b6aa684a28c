"""`lvq profile backup`, `repair` and `export`. They only read the profile."""

import argparse
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from lvq_perception.cli.options import add_json, add_settings
from lvq_perception.cli.output import note, print_json, progress, say
from lvq_perception.data.exporting import Exported, export_folders
from lvq_perception.profile.copying import backup
from lvq_perception.profile.folder import Profile
from lvq_perception.profile.history import OFFLINE, ONLINE, History
from lvq_perception.profile.repair import repair
from lvq_perception.recognizer import Recognizer
from lvq_perception.settings import Recipe


def add_actions(action: Callable[..., argparse.ArgumentParser]) -> None:
    """Declare them, with the function that declares an action of `lvq profile`."""
    copy = action("backup", _backup, "write a consistent copy, also while a node teaches")
    mend = action("repair", _repair, "write all that is sound to a new profile, and list the rest")
    for command in (copy, mend):
        command.add_argument("new", metavar="NEW", type=Path, help="the new profile's folder")
    mend.epilog = "The recipe's flags are used only if the profile's own record of it is lost."
    add_json(mend)
    add_settings(mend, Recipe)
    export = action("export", _export, "write the lessons' pictures as a folder for each class")
    export.add_argument("out", metavar="OUT", type=Path, help="a new or empty folder")


def _export(args: argparse.Namespace) -> None:
    with closing(Profile(args.profile, writable=False)) as profile:
        lessons, bare = History(profile.journal.entries()).in_force(OFFLINE, ONLINE), []

        def parts() -> Iterator[Exported]:
            for entry, label in progress(lessons, "Exporting", len(lessons)):
                if not any(jpegs := profile.journal.pictures(entry)):
                    bare.append(entry)
                yield Exported(label, f"lesson-{entry.approach}", entry.number, jpegs)

        pictures, classes = export_folders(args.out, (label for _, label in lessons), parts())
    if bare:
        note(f"{len(bare)} of {len(lessons)} lessons have no pictures, and are left out")
    say(f"Wrote {pictures} pictures of {classes} classes to {args.out}.")


def _backup(args: argparse.Namespace) -> None:
    entries, left_out = backup(args.profile, args.new, progress)
    for name in left_out:
        note(f"{name} is damaged, and was left out; see `lvq profile repair`")
    say(f"Copied the {entries} entries of {args.profile} to {args.new}.")


def _repair(args: argparse.Namespace) -> None:
    done = repair(args.profile, args.new, Recipe.chosen(vars(args)), progress)
    with Recognizer(args.new, progress=progress) as recognizer:
        if (
            recognizer.estimator.calibration is None
            and not recognizer.model.missing_for_calibration()
        ):
            recognizer.calibrate()
        classes = len(recognizer.labels)
    if args.json:
        print_json(vars(done) | {"lost": [loss._asdict() for loss in done.lost]})
        return
    say(f"Wrote {args.new}, with {done.entries} entries and {classes} classes.")
    for loss in done.lost:
        say(f"Lost entry {loss.entry}: {loss.text}.")
    if done.lost_pictures:
        say(f"Lost pictures: {done.lost_pictures}. Their lessons are kept.")
    for text in done.notes:
        say(text)
    if not (done.lost or done.lost_pictures or done.notes):
        say("Nothing was lost.")
