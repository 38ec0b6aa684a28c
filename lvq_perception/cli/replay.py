"""`lvq replay`: publish a bag."""

import argparse
from pathlib import Path

from lvq_perception.cli.output import progress, say
from lvq_perception.ros.context import ros_node


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bag", metavar="BAG", type=Path, help="a rosbag2 or a ROS 1 bag")
    parser.add_argument("--topic", help="the frames' topic, if the bag has several")
    parser.add_argument(
        "--namespace",
        default="/lvq_replay",
        help="where to publish; a recognizer there learns the bag's labels (default: %(default)s)",
    )
    parser.add_argument(
        "--rate",
        type=float,
        default=1.0,
        help="speed, as a multiple of the recording's; 0 for no pauses (default: %(default)g)",
    )
    parser.add_argument("--loop", action="store_true", help="start again at the end, until Ctrl-C")
    parser.add_argument("--no-labels", action="store_true", help="publish the frames only")
    parser.add_argument(
        "--wait",
        type=float,
        default=10.0,
        metavar="SECONDS",
        help="how long to wait for a subscriber before starting (default: %(default)g)",
    )


def run(args: argparse.Namespace) -> None:
    with ros_node("lvq_replay", args.namespace) as node:
        from lvq_perception.ros.player import play

        frames = play(
            node,
            args.bag,
            topic=args.topic,
            rate=args.rate,
            loop=args.loop,
            labels=not args.no_labels,
            wait=args.wait,
            progress=progress,
        )
        say(f"Published {frames} frames in {node.get_namespace()}")
