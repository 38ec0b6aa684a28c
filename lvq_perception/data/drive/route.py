"""Where a drive's objects lie along the way."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lvq_perception.data.drive.camera import Camera

MAX_OBJECTS_IN_VIEW = 5
SIZES = (0.20, 0.25)
"""The range of an object's longer side, in metres."""
LANE = 0.3
"""Objects stand up to this many metres to either side of the camera's path."""
WALK = (0.25, 0.4)
"""The range of a moving object's speed across the path, in metres a second."""
SLACK = 0.06
"""Metres by which shake may move the view's edges along the ground."""


@dataclass(frozen=True)
class Placement:
    """One object of a drive. Its place is that of its foot, the middle of its lower edge."""

    id: int
    label: str
    along: float
    """Metres ahead of the drive's start."""
    left: float
    """Metres to the left of the path; for a moving object, as it passes the middle of the view."""
    size: float
    velocity: float
    """Metres a second to the left."""


def shuffled(
    labels: Sequence[str], passes: int, seed: int = 0, bare_every: int = 0
) -> list[str | None]:
    """A script of `passes` objects: rounds through all labels, each round in a new order.

    With `bare_every`, a bare stretch follows every so many objects.
    """
    rng = np.random.default_rng(seed)
    order = [labels[i] for _ in range(0, passes, len(labels)) for i in rng.permutation(len(labels))]
    script: list[str | None] = []
    for count, label in enumerate(order[:passes], 1):
        script += [label, None] if bare_every and count % bare_every == 0 else [label]
    return script


def view_range(camera: Camera) -> tuple[float, float]:
    """The nearest and the farthest that an object can stand ahead with a part of it in view."""
    near = camera.ahead_at(camera.half_view, rise=SIZES[1])
    return near - SLACK / 2, camera.ahead_at(-camera.half_view) + SLACK


def along_the_way(
    script: Sequence[str | None],
    camera: Camera,
    rng: np.random.Generator,
    *,
    in_view: int,
    gap: float,
    bare: float,
    moving: float,
) -> tuple[list[Placement], float]:
    """The objects of a drive that starts and ends on bare ground, and its length. All in metres."""
    near, far = view_range(camera)
    span = far - near
    placed: list[Placement] = []
    free = far  # The next object stands no nearer than this.
    end = 0.0
    for label in script:
        if label is None:
            end += bare
            free = max(free, end + far)
            continue
        along = free
        crosses = rng.random() < moving
        beside = placed[-1] if placed and along + 1e-9 < end + far else None
        if crosses and beside and not beside.velocity:
            along = beside.along + rng.uniform(0.06, 0.14)
        if len(placed) >= in_view:
            along = max(along, placed[-in_view].along + span)
        if crosses:
            left = beside.left if beside else 0.0
            velocity = rng.uniform(*WALK) * rng.choice([-1, 1])
        else:
            left, velocity = _clear_side(along, placed[-in_view:], rng), 0.0
        placed.append(Placement(len(placed), label, along, left, rng.uniform(*SIZES), velocity))
        end = along - near
        free = along + span / in_view * rng.uniform(0.8, 1.2) + gap
    return placed, end


def all_in_view(
    labels: Sequence[str], camera: Camera, rng: np.random.Generator, moving: float
) -> list[Placement]:
    """The objects before a parked camera: each whole, and apart from the others."""
    spots = [(0.3, 0.0), (-0.3, 0.6), (-0.3, -0.6), (0.85, 0.62), (0.85, -0.62)]
    placed: list[Placement] = []
    for label, (down, side) in zip(labels, spots, strict=False):
        along = camera.ahead_at(down * camera.half_view)
        depth = along * np.cos(camera.pitch) + camera.height * np.sin(camera.pitch)
        left = float(side * depth * np.tan(camera.field_of_view / 2))
        velocity = rng.uniform(*WALK) * rng.choice([-1, 1]) if rng.random() < moving else 0.0
        placed.append(Placement(len(placed), label, along, left, SIZES[0], velocity))
    return placed


def _clear_side(along: float, others: Sequence[Placement], rng: np.random.Generator) -> float:
    """A place across the path at which the object hides none that stands still, if there is one."""
    choices = rng.uniform(-LANE, LANE, 24)
    room = np.full(len(choices), np.inf)
    for other in others:
        if not other.velocity and along - other.along < 2.2 * SIZES[1]:
            room = np.minimum(room, np.abs(choices - other.left))
    return float(choices[np.argmax(np.minimum(room, 1.15 * SIZES[1]))])
