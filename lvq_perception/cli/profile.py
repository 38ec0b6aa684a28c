"""`lvq profile`: show, correct, pool and rebuild."""

import argparse
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from lvq_perception.cli import profile_copies
from lvq_perception.cli.options import add_json, add_profile, add_settings, keep_calibrated
from lvq_perception.cli.output import print_json, print_table, progress, say
from lvq_perception.profile.folder import Profile
from lvq_perception.profile.history import FORGET, OFFLINE, ONLINE, RENAME, UNDO
from lvq_perception.profile.maintenance import rebuild
from lvq_perception.recognizer import Recognizer
from lvq_perception.settings import Recipe, Runtime
from lvq_perception.util.cores import share_cores


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")

    def action(name: str, act: Callable[..., None], job: str) -> argparse.ArgumentParser:
        command = actions.add_parser(name, help=job, description=job)
        command.set_defaults(act=act, label="", new_label="")
        add_profile(command)
        return command

    add_json(action("show", _show, "list the settings and the classes, and check the journal"))
    action(UNDO, _correct, "take back the last lesson, forget or rename")
    action(FORGET, _correct, "take back every lesson of a class").add_argument("label")
    rename = action(RENAME, _correct, "rename a class, or merge it into another")
    rename.add_argument("label")
    rename.add_argument("new_label")
    pool = action("merge", _merge, "add what other robots were taught")
    pool.add_argument("others", metavar="OTHER", type=Path, nargs="+", help="their profiles")
    anew = action("rebuild", _rebuild, "write a new profile from the journal, and keep the old")
    anew.add_argument("new", metavar="NEW", type=Path, help="the new profile's folder")
    anew.add_argument("--fold", action="store_true", help="put all lessons in the offline model")
    add_settings(anew, Recipe, Runtime)
    profile_copies.add_actions(action)


def run(args: argparse.Namespace) -> None:
    share_cores()
    args.act(args)


def _show(args: argparse.Namespace) -> None:
    with Recognizer(args.profile, writable=False, progress=progress) as recognizer:
        header, history = recognizer.profile.header, recognizer.model.history
        for _ in progress(recognizer.verify(), "Checking the journal", history.last):
            pass
        lacks = recognizer.model.lacking()
        facts = {
            "format_version": header.format_version,
            **asdict(header.recipe),
            "dimension": header.dimension,
            "square_roots": header.square_roots,
            "lessons": len(history.in_force(ONLINE)),
            "prototypes": recognizer.model.prototype_count,
            "calibrated": recognizer.calibration is not None and not lacks,
            "lacks": lacks,
        }
    classes = [
        {
            "label": taught.label,
            "approaches": taught.approaches(ONLINE),
            "offline_approaches": taught.approaches(OFFLINE),
        }
        for taught in history.classes
    ]
    if args.json:
        print_json(facts | {"classes": classes})
        return
    print_table(str(args.profile), ["setting", "value"], facts.items())
    columns = ["label", "approaches taught", "approaches offline"]
    print_table("Classes", columns, (list(row.values()) for row in classes))


def _correct(args: argparse.Namespace) -> None:
    Profile.require_exists(args.profile)
    with Recognizer(args.profile, progress=progress) as recognizer:
        change = recognizer.model.history.last_change()
        receipt = recognizer.correct(args.action, args.label, args.new_label)
        if args.action == RENAME:
            say(f"Renamed {args.label} to {receipt.label}.")
        elif args.action == FORGET:
            say(f"Forgot {receipt.frames} frames of {receipt.label}; `undo` brings them back.")
        elif change is not None:
            say(f"Undid the {'lesson' if change.frames else change.kind} of {receipt.label}.")
        keep_calibrated(recognizer)


def _merge(args: argparse.Namespace) -> None:
    for other in args.others:
        Profile.require_exists(other)
    if not Profile.exists(args.profile):
        rebuild(args.others[0], args.profile, {}, progress=progress)
        say(f"Made {args.profile} from {args.others.pop(0)}.")
    with Recognizer(args.profile, progress=progress) as recognizer:
        for other in args.others:
            say(f"Took {len(recognizer.merge(other))} new lessons from {other}.")
        keep_calibrated(recognizer)


def _rebuild(args: argparse.Namespace) -> None:
    rebuild(args.profile, args.new, vars(args), fold=args.fold, progress=progress)
    with Recognizer(args.new, progress=progress) as recognizer:
        if not recognizer.model.lacking():
            recognizer.calibrate()
        say(f"Wrote {args.new}, which knows {len(recognizer.labels)} classes.")
