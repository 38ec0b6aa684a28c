"""The life of a node's process: start, spin, and a quiet end."""

import logging
import signal
import sys
from collections.abc import Callable, Sequence
from types import FrameType
from typing import TypeVar

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from lvq_perception.errors import LvqError

N = TypeVar("N", bound=Node)


class _ToRosLog(logging.Handler):
    def __init__(self, node: Node) -> None:
        super().__init__(logging.WARNING)
        self._logger = node.get_logger()

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.ERROR:
            self._logger.error(self.format(record))
        else:
            self._logger.warning(self.format(record))


def run_node(
    make: Callable[[], N],
    args: Sequence[str] | None,
    start: Callable[[N], None] = lambda node: None,
) -> int:
    """Spin until SIGINT or SIGTERM, let the node save its state, and return the exit status."""
    running = stopping = False

    def stop(number: int, frame: FrameType | None) -> None:
        nonlocal stopping
        interrupt, stopping = not running and not stopping, True
        if interrupt:  # Such as a download, which would not look at the flag.
            raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    node = None
    try:
        try:
            # With rclpy's own handlers the context would end before the last receipts are out.
            rclpy.init(args=list(args or sys.argv), signal_handler_options=SignalHandlerOptions.NO)
        except RuntimeError as error:
            raise LvqError(" ".join(str(error).split())) from None
        node = make()
        logging.getLogger("lvq_perception").addHandler(_ToRosLog(node))
        start(node)
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        running = True
        while not stopping:
            executor.spin_once(timeout_sec=0.5)
    except KeyboardInterrupt:
        pass
    except (LvqError, OSError) as error:
        print(f"lvq: {error}", file=sys.stderr)
        return 2
    finally:
        stopping = True
        if node is not None:
            node.destroy_node()
        rclpy.try_shutdown()
    return 0
