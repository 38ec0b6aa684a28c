"""The life of a node's process: start, spin, and a quiet end. It loads nothing heavy itself."""

import ctypes
import gc
import importlib
import logging
import os
import signal
import sys
from functools import partial
from typing import Any

from lvq_perception.ros.context import end_node, init_ros, require_ros
from lvq_perception.util.errors import LvqError

log = logging.getLogger(__name__)
_NAMES = "recognizer", "supervisor", "obstacle", "web", "feature", "mqtt"
_M_ARENA_MAX = -8


class _ToRosLog(logging.Handler):
    def __init__(self, node: Any) -> None:
        super().__init__(logging.WARNING)
        self._logger = node.get_logger()

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.ERROR:
            self._logger.error(self.format(record))
        else:
            self._logger.warning(self.format(record))


def run_node(name: str) -> int:
    """Run one of the nodes until SIGINT or SIGTERM, let it save, and return the exit status."""
    running = stopping = False

    def stop(*_: object) -> None:
        nonlocal stopping
        interrupt, stopping = not running and not stopping, True
        if interrupt:  # Such as a download, which would not look at the flag.
            raise KeyboardInterrupt

    _on_signals(lambda *_: os._exit(0))  # While libraries load, there is nothing to save.
    try:
        require_ros()
        make, node = _node_class(name), None
    except LvqError as error:
        return _fail(error)
    import rclpy
    from rclpy.exceptions import InvalidParameterTypeException
    from rclpy.executors import SingleThreadedExecutor

    from lvq_perception.ros.nodes.params_files import checked_arguments

    gc.freeze()  # A full collection would walk through all that the libraries hold, amid a frame.
    ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)  # Else each thread keeps freed memory of its own.
    try:
        _on_signals(stop)
        init_ros(checked_arguments(sys.argv))
        node = make()
        logging.getLogger("lvq_perception").addHandler(_ToRosLog(node))
        node.start()
        running = True
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        while not stopping:
            try:
                executor.spin_once(timeout_sec=0.5)
            except (RuntimeError, ValueError) as error:
                # rclpy raises these on a garbled message, and on a transition out of turn.
                log.error("a message or request was passed over: %s", error)
    except BaseException as error:
        if stopping:  # A library may have made another error of the interruption.
            return 0
        if isinstance(error, LvqError | OSError | InvalidParameterTypeException):
            return _fail(error)
        raise
    finally:
        _on_signals(signal.SIG_IGN)  # A terminal and `ros2 launch` each send their own.
        if node is not None:
            end_node(node)
        rclpy.try_shutdown()
    return 0


recognizer, supervisor, obstacle, web, feature, mqtt = (partial(run_node, name) for name in _NAMES)


def _node_class(name: str) -> Any:
    try:
        return getattr(importlib.import_module(f"{__package__}.{name}"), f"{name.title()}Node")
    except ModuleNotFoundError as error:
        raise LvqError(
            f"{sys.executable} lacks the module {error.name}; install this package with pip in a "
            "venv, and build it there with `python -m colcon build`"
        ) from None


def _on_signals(handler: Any) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handler)


def _fail(error: Exception) -> int:
    print(f"lvq: {error}", file=sys.stderr)
    return 2
