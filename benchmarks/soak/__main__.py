"""Drive the real nodes for an hour, with the ground, the map and the page on.

Each row gives the nodes' resident memory, the size of the profile's files, and the bytes that the
nodes have sent to the disk, as Linux counts them.
"""

import json
import os
import socket
import sys
import tempfile
import time
import urllib.request
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import psutil

from benchmarks.drive.options import world_of
from lvq_perception.cli.main import Parser
from lvq_perception.cli.options import add_json
from lvq_perception.cli.output import note, print_json, print_table
from lvq_perception.data.drive import Camera, World
from lvq_perception.ros.context import ros_node
from lvq_perception.ros.tools.child import Child, running_child
from lvq_perception.util.errors import LvqError

_LAP_SECONDS = 10
_LOOKUPS = "inbox", "lessons", "places", "history"
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def soak(
    world: World, folder: Path, minutes: float, rate: float, label_every: int, rows: int
) -> Iterator[dict[str, Any]]:
    """A row at the end of each equal part of the time."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    nodes: dict[str, dict[str, Any]] = {
        "recognizer": {"profile": str(folder / "profile"), "crop": "objects"},
        "supervisor": {},
        "obstacle": {"camera_height": Camera.height, "camera_pitch": Camera.pitch},
        "web": {"port": port},
    }

    def page(route: str) -> Any:
        """None if the page is not up yet, or the robot too busy to answer."""
        with suppress(OSError), _DIRECT.open(f"http://127.0.0.1:{port}/api/{route}") as answer:
            return json.load(answer)
        return None

    with ExitStack() as stack:
        node = stack.enter_context(ros_node("lvq_soak", f"/lvq_soak_{os.getpid()}"))
        from benchmarks.soak.driving import Driver
        from lvq_perception.ros.tools.remote import Remote

        children = [
            stack.enter_context(running_child(name, values, folder, node.get_namespace()))
            for name, values in nodes.items()
        ]

        def check() -> None:
            for child in children:
                child.check()

        remote = Remote(node, check)
        remote.wait(lambda: page("lookup/waiting"), 300, "the page did not start")
        driver = Driver(remote, world, rate, label_every)
        driver.teaching_lap(_LAP_SECONDS)

        def looked_up(kind: str) -> Any:
            answer: dict[str, Any] = {}

            def is_answered() -> bool:
                answer.update(page(f"lookup/{kind}") or {})
                return bool(answer)

            remote.wait(is_answered, 300, f"the page did not look up the {kind}")
            return answer

        start = time.monotonic()
        for part in range(1, rows + 1):
            while time.monotonic() - start < 60 * minutes * part / rows:
                driver.step()
                page("frame")
                page("status")
                if driver.frames % 50 == 0:
                    page(f"lookup/{_LOOKUPS[driver.frames // 50 % len(_LOOKUPS)]}")
            yield {
                "minutes": round((time.monotonic() - start) / 60, 1),
                "frames": driver.frames,
                "objects": driver.objects,
                "lessons": looked_up("lessons")["total"],
                "finds": looked_up("inbox")["waiting"],
                **_use(children, folder / "profile"),
            }


def _use(children: Sequence[Child], profile: Path) -> dict[str, float]:
    """In megabytes. A database counts with its log."""
    processes = {child.name: psutil.Process(child.process.pid) for child in children}
    files = Counter[str]()
    for path in profile.rglob("*"):
        if path.name[0] != "." and path.is_file():
            with suppress(FileNotFoundError):
                name = path.relative_to(profile).parts[0].partition(".")[0].rstrip("-_0123456789")
                files[name] += path.stat().st_size
    used = {f"memory {name}": each.memory_info().rss for name, each in processes.items()}
    used |= {f"file {name}": size for name, size in sorted(files.items())}
    used["written"] = sum(each.io_counters().write_bytes for each in processes.values())
    return {name: round(size / 1e6, 1) for name, size in used.items()}


def main() -> None:
    parser = Parser(description=__doc__)
    parser.add_argument(
        "data", metavar="DATA", type=Path, nargs="?", help="the public data (default: LVQ_DATA)"
    )
    parser.add_argument("--minutes", type=float, default=60, help="(default: %(default)g)")
    parser.add_argument("--rate", type=float, default=10, help="at most (default: %(default)g Hz)")
    parser.add_argument(
        "--label-every", type=int, default=10, help="(default: %(default)s objects)"
    )
    parser.add_argument("--rows", type=int, default=12, help="(default: %(default)s)")
    parser.add_argument(
        "--keep", type=Path, help="a new folder that keeps the profile and the logs"
    )
    add_json(parser)
    args = parser.parse_args()
    if not min(args.minutes, args.rate, args.label_every, args.rows) > 0:
        raise LvqError("--minutes, --rate, --label-every and --rows must be above 0")
    rows = []
    with ExitStack() as stack:
        if args.keep:
            args.keep.mkdir(parents=True)
        folder = args.keep or Path(stack.enter_context(tempfile.TemporaryDirectory("_lvq_soak")))
        os.environ["ROS_HOME"] = str(folder / "ros")
        os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
        os.environ.setdefault("ROS_DOMAIN_ID", str(1 + os.getpid() % 100))
        world = world_of(args.data)
        for row in soak(world, folder, args.minutes, args.rate, args.label_every, args.rows):
            rows.append(row)
            if args.json:
                print_json(row)
                sys.stdout.flush()
            else:
                note(f"{row['minutes']} minutes")
    if not args.json:
        names = dict.fromkeys(name for row in rows for name in row)
        cells = [[name, *(row.get(name, 0) for row in rows)] for name in names]
        print_table("Soak; sizes in MB", list(map(str, cells[0])), cells[1:])


if __name__ == "__main__":
    main()
