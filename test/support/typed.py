"""`lvq_perception_msgs`, from a sourced workspace or as `scripts/messages` built it.

Importing this skips the test module where there is neither. Only the nodes that are started with
`WITH_MESSAGES` get the built package, so all other tests show that the nodes run without it.
"""

import ctypes
import os
import sys
from pathlib import Path

import pytest

pytest.importorskip("rclpy")
BUILT = Path(__file__).parents[2] / "build" / "messages"
WITH_MESSAGES = {}

if any(BUILT.glob("built-*")):
    for name, folder in ("PYTHONPATH", "python"), ("LD_LIBRARY_PATH", "lib"):
        WITH_MESSAGES[name] = os.pathsep.join([str(BUILT / folder), os.environ.get(name, "")])
    # This process cannot change its library path any more, but it finds what it has loaded.
    for part in "generator_c", "generator_py", "typesupport_c", "typesupport_fastrtps_c":
        ctypes.CDLL(BUILT / "lib" / f"liblvq_perception_msgs__rosidl_{part}.so")
    ctypes.CDLL(BUILT / "lib" / "liblvq_perception_msgs__rosidl_typesupport_introspection_c.so")
    sys.path.append(str(BUILT / "python"))
    for name in [name for name in sys.modules if name.startswith("lvq_perception_msgs")]:
        del sys.modules[name]  # The source folder, which an earlier import took for the package.

try:
    from lvq_perception_msgs import msg, srv  # noqa: F401
    from lvq_perception_msgs.msg import Objects  # noqa: F401
except ImportError:
    pytest.skip(
        "needs lvq_perception_msgs; scripts/messages builds it with cmake and a C++ compiler",
        allow_module_level=True,
    )
