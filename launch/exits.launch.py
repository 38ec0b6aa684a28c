"""Included by the launch files: what the end of one of our programs means for the whole launch.

XML can restart a node, but it cannot tell a crash from a refusal, and it cannot make a launch fail.
"""

from pathlib import Path

from launch.actions import OpaqueFunction, RegisterEventHandler, Shutdown
from launch.event_handlers import OnProcessExit

from launch import LaunchDescription

REFUSED = 2
"""The exit status of a program that has named a cause, which a restart would meet again."""


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription([RegisterEventHandler(OnProcessExit(on_exit=_after_exit))])


def _after_exit(event, context):
    program = Path(event.cmd[0])
    if context.is_shutdown or program.parent.name != "lvq_perception":
        return None
    is_summary = "--summary" in event.cmd
    if event.returncode == REFUSED or (is_summary and event.returncode):
        return OpaqueFunction(function=_fail, args=[program.name])
    return Shutdown(reason="the replay is summed up") if is_summary else None


def _fail(context, program):
    raise RuntimeError(f"{program} cannot run; its last line above names the cause")
