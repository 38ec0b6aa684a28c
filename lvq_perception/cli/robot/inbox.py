"""`lvq inbox`: review the finds and the suspect lessons, also while a robot runs."""

import argparse
import json
import time
from pathlib import Path
from typing import Any

from lvq_perception.cli.options import add_json, add_profile, add_settings, keep_calibrated
from lvq_perception.cli.output import note, print_json, print_table, progress, say
from lvq_perception.cli.suggesting import add_suggestions, wanted_words
from lvq_perception.data.exporting import Exported, export_folders
from lvq_perception.json_codec.outputs import reply_from_json, to_json
from lvq_perception.json_codec.requests import Command, parse_command
from lvq_perception.recognizer import Recognizer
from lvq_perception.review_types import ANSWER, DISMISS, RESTORE, SEPARATE
from lvq_perception.ros.context import ros_node
from lvq_perception.runtime.node_address import NodeAddress, running_node
from lvq_perception.runtime.robot_state import RobotState
from lvq_perception.settings import Runtime, Streaming
from lvq_perception.teaching.inbox import Inbox
from lvq_perception.teaching.lesson_means import LessonMeans
from lvq_perception.teaching.suggestions import suggest_now
from lvq_perception.teaching.suspects import Suspects
from lvq_perception.types import Reply
from lvq_perception.ui.wording import counted, receipt_words
from lvq_perception.util.errors import LvqError
from lvq_perception.vision.siglip import Siglip

_CHANGES = {
    ANSWER: "give finds one label, with one undo",
    DISMISS: "take finds out of the inbox, and teach nothing",
    SEPARATE: "take finds out of their group",
    RESTORE: "take back a dismiss or a separate",
}
_NODE_SECONDS, _MAX_SUSPECTS = 60.0, 50


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")

    def action(name: str, job: str) -> argparse.ArgumentParser:
        command = actions.add_parser(name, help=job, description=job)
        add_profile(command)
        return command

    listing = action("list", "list the groups of like finds, the most useful first")
    listing.add_argument("--pictures", type=Path, metavar="FOLDER", help="write APPROACH.jpg there")
    add_suggestions(listing)
    add_settings(listing, Runtime)
    add_json(listing)
    add_json(action("suspects", "list the lessons that disagree with the rest"))
    export = action("export", "write the finds' pictures as a folder for each group")
    export.add_argument("out", metavar="OUT", type=Path, help="a new or empty folder")
    for name, job in _CHANGES.items():
        command = action(name, job)
        if name == ANSWER:
            command.add_argument("label", metavar="LABEL")
        command.add_argument("approaches", metavar="APPROACH", type=int, nargs="+")


def run(args: argparse.Namespace) -> None:
    with Recognizer(args.profile, writable=False) as recognizer:
        if args.action == "list":
            return _list(recognizer, args)
        if args.action == "export":
            return _export(Inbox(recognizer), args.out)
        if args.action == "suspects":
            return _suspects(recognizer, args)
    fields = {"command": args.action, "approaches": args.approaches}
    fields |= {"label": args.label} if args.action == ANSWER else {}
    command = parse_command(json.dumps(fields))
    address = running_node(recognizer.profile.folder)
    reply = _ask(address, fields) if address else _carry_out(recognizer.profile.folder, command)
    if reply.receipt is None:
        raise LvqError(reply.error)
    return say(f"{receipt_words(fields, reply)}.")


def _list(recognizer: Recognizer, args: argparse.Namespace) -> None:
    inbox = Inbox(recognizer)
    page = inbox.page()
    if (words := wanted_words(args)) is not None and page.groups:
        model = Siglip(Runtime.pick(vars(args)))
        page = suggest_now(inbox, words, recognizer.labels, model, progress)
    if args.pictures:
        args.pictures.mkdir(parents=True, exist_ok=True)
        for number in (number for group in page.groups for number in group.approaches):
            if jpeg := inbox.picture(number):
                (args.pictures / f"{number}.jpg").write_bytes(jpeg)
    if args.json:
        return print_json(to_json(page))
    rows = (
        (
            len(group.finds),
            group.reason + ", living" * group.living,
            ", ".join(group.suggestions) or group.guess or "–",
            time.strftime("%Y-%m-%d %H:%M", time.localtime(max(e.time for e in group.finds))),
            " ".join(map(str, sorted(group.approaches))),
        )
        for group in page.groups
    )
    title = f"{counted(page.waiting, 'find')} in {counted(page.total, 'group')}"
    return print_table(
        title,
        ["finds", "why", "guess" if words is None else "suggestions", "last seen", "approaches"],
        rows,
    )


def _export(inbox: Inbox, out: Path) -> None:
    groups = {f"unnamed-{n}": each.approaches for n, each in enumerate(inbox.page().groups, 1)}
    if not groups:
        raise LvqError("no finds wait in the inbox, so there is nothing to export")
    parts = (
        Exported(name, f"find-{track}", track, find.lesson.pictures)
        for name, tracks in groups.items()
        for track in tracks
        if (find := inbox.store.find(track))
    )
    pictures, folders = export_folders(out, groups, parts, named=False)
    say(f"Wrote {counted(pictures, 'picture')} in {counted(folders, 'group')} to {out}.")
    note("Rename a group's folder to its label, and `lvq teach` will take it.")


def _suspects(recognizer: Recognizer, args: argparse.Namespace) -> None:
    found = Suspects(recognizer, LessonMeans(recognizer)).first(_MAX_SUSPECTS, thumbnails=args.json)
    if args.json:
        return print_json({"suspects": to_json(found)})
    rows = ((each.entry, each.label, each.likelier, f"{each.score:.2f}") for each in found)
    print_table(counted(len(found), "suspect lesson"), ["entry", "label", "likelier", "by"], rows)
    return note("`lvq profile relabel` and `remove` correct one.") if found else None


def _ask(address: NodeAddress, fields: dict[str, Any]) -> Reply:
    with ros_node("lvq_inbox", address.namespace, address.domain_id) as node:
        from lvq_perception.ros.tools.remote import Remote

        remote = Remote(node, address=address)
        return reply_from_json(remote.request("command", fields, _NODE_SECONDS))


def _carry_out(folder: Path, command: Command) -> Reply:
    with Recognizer(folder) as recognizer:
        robot = RobotState(recognizer, Streaming, time.monotonic)
        robot.command(command)
        robot.close()
        keep_calibrated(recognizer)
    return robot.replies[0]
