"""Where the robot may drive: a place is free only if it looks like ground that it knows.

docs/ground.md has the method. For each camera, with the tokens and objects of one detector pass:

    reader = GroundReader()
    view = reader.read(pixels, region, tokens, found, site)   # for a frame with a pass
    view = reader.recheck(pixels, region)                     # for a frame between two passes

`view.cells` says UNKNOWN, FREE or BLOCKED. `view.things` are further objects, and `view.empty`
are the boxes that hold none.

A `Site` is what the robot knows of one garden. It is made from journal entries, whose rows come
from a teaching lap or from a box that the owner drew:

    lap = Lap()
    lap.add(pixels, region, tokens, boxes)                    # for each frame
    site = Site({1: lap.rows(), 2: keep_off_rows(tokens, region, box)})
"""

from lvq_perception.vision.drivable.lap import Lap
from lvq_perception.vision.drivable.reader import GroundReader
from lvq_perception.vision.drivable.site import ROW_WIDTH, Site, drive_here_rows, keep_off_rows
from lvq_perception.vision.drivable.view import Flaw, GroundView

__all__ = [
    "ROW_WIDTH",
    "Flaw",
    "GroundReader",
    "GroundView",
    "Lap",
    "Site",
    "drive_here_rows",
    "keep_off_rows",
]
