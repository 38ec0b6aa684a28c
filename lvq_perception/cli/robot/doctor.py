"""`lvq doctor`: check an installation, its board and a running robot, and name each cure."""

import argparse
from pathlib import Path

from lvq_perception.cli.options import add_json, add_settings
from lvq_perception.cli.output import print_json, say
from lvq_perception.cli.robot.board_checks import check_board
from lvq_perception.ros.context import ros_node
from lvq_perception.ros.tools import installation_checks as checkup
from lvq_perception.ros.tools.installation_checks import FAULT, Finding
from lvq_perception.runtime.node_address import default_profile, running_node
from lvq_perception.settings import Runtime
from lvq_perception.util.errors import LvqError

_MAX_SECONDS = 60


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--namespace", help="a robot that must be running (default: the profile's robot, or /)"
    )
    parser.add_argument(
        "--profile",
        metavar="P",
        type=lambda text: Path(text).expanduser(),
        help="the profile's folder (default: the robot's)",
    )
    parser.add_argument("--image", metavar="TOPIC", help="the camera (default: the recognizer's)")
    parser.add_argument(
        "--timeout",
        type=float,
        default=5.0,
        metavar="SECONDS",
        help="how long to listen for the nodes, and then for a frame (default: %(default)g)",
    )
    parser.add_argument(
        "--seconds",
        type=float,
        default=4.0,
        help="of each trial drive, which measures this board; 0 for none (default: %(default)g)",
    )
    add_settings(parser, Runtime)
    add_json(parser)


def run(args: argparse.Namespace) -> None:
    if not 0 <= args.seconds <= _MAX_SECONDS:
        raise LvqError(f"cannot drive for {args.seconds:g} s; set --seconds to 0 to {_MAX_SECONDS}")
    runtime = Runtime.pick(vars(args))
    findings = [*checkup.check_packages(), *checkup.check_system_clock()]
    has_ros = all(each.level != FAULT for each in findings)
    of_robot, values = _robot(args) if has_ros else ([], {})
    folder = args.profile or Path(values.get("profile") or default_profile(args.namespace or "/"))
    if args.profile or not values or folder.exists():  # Or else it is on another machine.
        finding, header = checkup.check_profile(folder, must_exist=bool(args.profile))
        findings.append(finding)
        if "provider" not in values and (header or finding.level != FAULT):
            findings.append(checkup.check_backbone(header, runtime))
            # A trial drive would take the processor from a robot that is running.
            if args.seconds and not values and findings[-1].level == checkup.OK:
                backbone = header.recipe.backbone if header else ""
                findings += check_board(backbone, runtime, args.seconds)
    if "provider" in values:
        text = f"{values['backbone']} runs on {values['provider']}"
        findings.append(Finding("backbone", checkup.OK, text))
    findings += of_robot
    if args.json:
        print_json({"findings": [vars(each) for each in findings]})
    else:
        for each in findings:
            say(f"{each.level:8}{each.check:24}{each.text}")
    if faults := [each.check for each in findings if each.level == FAULT]:
        raise LvqError(f"at fault: {', '.join(faults)}")


def _robot(args: argparse.Namespace) -> tuple[list[Finding], dict[str, str]]:
    from lvq_perception.ros.tools.robot_checks import RobotCheckup

    address = running_node(args.profile) if args.profile and not args.namespace else None
    place = (address.namespace, address.domain_id) if address else (args.namespace or "/", None)
    with ros_node("lvq_doctor", *place) as node:
        robot = RobotCheckup(node, args.image, args.timeout)
        return list(robot.findings(must_run=bool(args.namespace or address))), robot.values
