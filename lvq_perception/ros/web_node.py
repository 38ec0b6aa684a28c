"""The program of the `web` node."""

import sys
from collections.abc import Sequence

from lvq_perception.ros.running import run_node


def main(args: Sequence[str] | None = None) -> int:
    """Run the node."""
    return run_node("web", "WebNode", args)


if __name__ == "__main__":
    sys.exit(main())
