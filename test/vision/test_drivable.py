"""The ground reader, on drawn scenes whose truth is known."""

import cv2
import numpy as np
import pytest

from lvq_perception.data.drive import Drive, simulated_world
from lvq_perception.data.garden import lawn
from lvq_perception.types import BLOCKED, FREE, UNKNOWN, Box
from lvq_perception.util.errors import LvqError
from lvq_perception.vision.detector import Found
from lvq_perception.vision.drivable import (
    ROW_WIDTH,
    Flaw,
    GroundReader,
    Lap,
    Site,
    drive_here_rows,
    keep_off_rows,
)
from lvq_perception.vision.drivable.lap import MAX_ROWS
from lvq_perception.vision.drivable.site import MAX_PROTOTYPES
from lvq_perception.vision.patch_tokens import PatchTokens

pytestmark = pytest.mark.slow

SIZE = 640, 480
WHOLE, LOWER, UPPER = Box(0, 0, *SIZE), Box(0, 290, 640, 190), Box(0, 0, 640, 190)
BED, IN_BED = Box(0, 0, 300, 480), Box(30, 40, 220, 400)
BESIDE_BED, SHADOW = Box(380, 0, 260, 480), Box(200, 300, 240, 180)


@pytest.fixture(scope="module")
def tokens_of():
    return PatchTokens()


@pytest.fixture
def read(tokens_of):
    def read(pixels, site=None, boxes=(), region=WHOLE, reader=None, outline=None):
        tokens = tokens_of(region.cut(pixels))
        found = [Found(box, 0.9, None, outline=outline) for box in boxes]
        return (reader or GroundReader()).read(pixels, region, tokens, found, site or Site())

    return read


@pytest.fixture(scope="module")
def lap_rows(tokens_of):
    lap = Lap()
    for pixels in map(grass, range(100, 106)):
        lap.add(pixels, WHOLE, tokens_of(pixels), [])
    return lap.rows()


def grass(seed=0):
    return Drive(simulated_world(), [None], seed=seed, size=SIZE)[0].pixels


def share(view, state, box=WHOLE):
    return np.mean(box.cut(view.mask(*SIZE)) == state)


def with_bed(seed=0):
    """Bare soil beside the lawn."""
    pixels, rng = grass(seed), np.random.default_rng(seed)
    crumbs = cv2.GaussianBlur(rng.normal(0, 0.7, (BED.height, BED.width)), (0, 0), 1.2)
    crumbs += cv2.GaussianBlur(rng.normal(0, 1.5, crumbs.shape), (0, 0), 4)
    BED.cut(pixels)[:] = ((1 + crumbs[..., None]) * (70, 95, 125)).clip(0, 255)
    return pixels


def with_pond(seed=0):
    pixels, rng = grass(seed), np.random.default_rng(seed)
    ripples = cv2.resize(rng.normal(0, 16, (70, 9)), BED[2:], interpolation=cv2.INTER_CUBIC)
    BED.cut(pixels)[:] = (
        ripples[..., None] + rng.normal(0, 3, (480, 300, 1)) + (160, 115, 60)
    ).clip(0, 255)
    return pixels


def ball(pixels, x, y, radius=12, colour=(40, 50, 190)):
    cv2.circle(pixels, (x, y), radius, colour, -1, cv2.LINE_AA)
    return Box(x - radius // 2, y - radius // 2, radius, radius)


def shaded(pixels):
    cover = np.zeros(pixels.shape[:2], np.float32)
    SHADOW.cut(cover)[:] = 1
    return (pixels * (1 - 0.6 * cv2.GaussianBlur(cover, (0, 0), 3))[..., None]).astype(np.uint8)


def grey(pixels):
    pixels[270:] = 128


def smeared(pixels):
    pixels[270:] = pixels[270]


def torn(pixels):
    pixels[270:] = np.roll(pixels[270:], 90, axis=1)


def overlaid(pixels, colours):
    cover = np.clip((np.arange(480) - 240) / 40, 0, 1)[:, None, None]
    pixels[:] = pixels * (1 - cover) + cover * colours


def muddy(pixels):
    overlaid(pixels, (35, 55, 75))


def wet(pixels):
    overlaid(pixels, cv2.GaussianBlur(pixels, (0, 0), 9))


def dazzled(pixels):
    overlaid(pixels, 255)


FAULTS = grey, smeared, torn, muddy, wet, dazzled


@pytest.mark.parametrize(
    "pixels", [grass(), lawn(3, SIZE), grass() // 3], ids=["drive", "garden", "dusk"]
)
def test_bare_lawn_is_free(read, pixels):
    view = read(pixels)
    assert share(view, FREE) > 0.99
    assert (view.spoilt, view.flaw, view.cause, view.things) == (0, None, "", ())


def test_a_pond_is_not_free(read):
    view = read(with_pond())
    assert share(view, FREE, IN_BED) < 0.02
    assert share(view, FREE, BESIDE_BED) > 0.95


def test_forty_small_things_are_blocked_and_become_objects(read):
    pixels = grass()
    balls = [ball(pixels, x, y) for x in range(50, 640, 75) for y in range(60, 480, 90)]
    view = read(pixels)
    assert len(balls) == 40
    assert max(share(view, FREE, each) for each in balls) == 0
    assert len(view.things) >= 20
    assert all(any(each.share_inside(t.box) > 0.9 for each in balls) for t in view.things)


@pytest.mark.parametrize("width", [2, 4, 10])
@pytest.mark.parametrize("colour", [(25, 25, 25), (20, 110, 235)])
def test_a_cable_across_the_way_leaves_no_free_gap(read, colour, width):
    pixels = grass()
    cv2.line(pixels, (0, 300), (640, 380), colour, width, cv2.LINE_AA)
    mask, across = read(pixels).mask(*SIZE), np.arange(640)
    assert FREE not in mask[300 + across // 8, across]


def test_a_box_is_blocked_even_on_lawn_and_its_thing_is_not_reported_twice(read):
    pixels, empty = grass(), Box(60, 300, 90, 70)
    ball(pixels, 400, 200)
    assert len(read(pixels).things) == 1
    view = read(pixels, boxes=[empty, Box(385, 185, 30, 30)])
    assert share(view, BLOCKED, empty) == 1
    assert (view.things, view.empty) == ((), ())


def test_a_box_on_a_shadow_is_free_ground(read):
    view = read(shaded(grass()), boxes=[SHADOW])
    assert view.empty == (SHADOW,)
    assert share(view, FREE, SHADOW) > 0.99


@pytest.mark.parametrize("colour", [(40, 50, 190), (25, 25, 25), (35, 55, 85)])
def test_a_thing_within_a_shadow_keeps_its_box(read, colour):
    pixels = grass()
    thing = ball(pixels, 320, 400, 16, colour)
    view = read(shaded(pixels), boxes=[SHADOW])
    assert view.empty == ()
    assert share(view, BLOCKED, thing) == 1


def test_a_large_box_that_the_detector_put_on_lawn_is_dropped_and_a_thing_in_it_is_found(read):
    pixels, box, everywhere = grass(), Box(100, 100, 400, 300), np.ones((42, 54), bool)
    thing = ball(pixels, 320, 240)
    view = read(pixels, boxes=[box], outline=everywhere)
    assert view.empty == (box,) and share(view, FREE, box) > 0.9
    assert share(view, BLOCKED, thing) == 1 and len(view.things) == 1
    ball(pixels, 300, 250, radius=150)
    assert read(pixels, boxes=[box], outline=everywhere).empty == ()


def test_the_lawn_in_the_corners_of_a_box_is_free(read):
    pixels, outline = grass(), np.zeros((48, 64), np.uint8)
    ball(pixels, 320, 240, radius=150)
    cv2.circle(outline, (32, 24), 15, 1, -1)
    view = read(pixels, boxes=[Box(170, 90, 300, 300)], outline=outline > 0)
    assert share(view, FREE, Box(172, 92, 12, 12)) == 1
    assert share(view, BLOCKED, Box(215, 135, 210, 210)) == 1


def test_a_black_mat_is_no_shadow(read):
    pixels = grass()
    SHADOW.cut(pixels)[:] = np.random.default_rng(0).normal(28, 2, (180, 240, 1))
    view = read(pixels, boxes=[SHADOW])
    assert view.empty == ()
    assert share(view, FREE, SHADOW) == 0


@pytest.mark.parametrize("has_lap", [False, True])
@pytest.mark.parametrize("spoil", FAULTS)
def test_a_spoilt_part_is_unknown_and_has_a_cause(read, lap_rows, spoil, has_lap):
    spoil(pixels := grass())
    view = read(pixels, Site({1: lap_rows} if has_lap else {}), boxes=[Box(200, 350, 80, 80)])
    assert share(view, UNKNOWN, LOWER) > 0.95
    assert share(view, FREE, UPPER) > 0.95
    assert 0.35 < view.spoilt < 0.6
    assert view.cause


def test_a_lens_out_of_focus_shows_no_ground(read):
    view = read(cv2.GaussianBlur(grass(), (0, 0), 5))
    assert share(view, FREE) < 0.02
    assert view.flaw in (Flaw.BLURRED, Flaw.COVERED)


@pytest.mark.parametrize("level", [0, 60, 128, 255])
def test_a_blank_frame_is_not_free(read, level):
    assert share(read(np.full((480, 640, 3), level, np.uint8)), FREE) == 0


@pytest.mark.parametrize("spoil", FAULTS)
def test_a_frame_between_passes_loses_its_spoilt_part(read, spoil):
    reader = GroundReader()
    read(grass(), reader=reader)
    assert share(reader.recheck(grass(), WHOLE), FREE) > 0.99
    spoil(pixels := grass())
    view = reader.recheck(pixels, WHOLE)
    assert share(view, UNKNOWN, LOWER) > 0.95
    assert view.cause


def test_nothing_is_free_without_a_pass_over_that_region(read):
    reader = GroundReader()
    assert share(reader.recheck(grass(), WHOLE), UNKNOWN) == 1
    read(grass(), reader=reader)
    assert share(reader.recheck(grass(), LOWER), UNKNOWN) == 1


def test_only_the_region_is_read(read):
    pixels, region = grass(), Box(100, 200, 500, 260)
    thing = ball(pixels, 400, 330)
    view = read(pixels, region=region)
    assert share(view, UNKNOWN, UPPER) == 1
    assert share(view, FREE, region) > 0.95
    assert [thing.share_inside(each.box) for each in view.things] == [1]
    with pytest.raises(LvqError, match="region"):
        read(pixels, region=Box(400, 0, 500, 100))


@pytest.mark.parametrize("region", [Box(5, 5, 1, 1), Box(0, 470, 640, 10), Box(7, 0, 9, 480)])
def test_a_sliver_of_a_region_can_be_read(read, lap_rows, region):
    reader = GroundReader()
    view = read(grass(), Site({1: lap_rows}), [WHOLE, Box(700, 0, 5, 5)], region, reader)
    assert share(view, FREE) == share(reader.recheck(grass(), region), FREE) == 0


def test_after_a_lap_new_ground_is_unknown_and_its_own_stays_free(read, lap_rows):
    site = Site({1: lap_rows})
    assert share(read(with_bed()), FREE, IN_BED) > 0.9
    view = read(with_bed(), site)
    assert share(view, UNKNOWN, IN_BED) > 0.9
    for pixels in grass(), grass() // 3, shaded(grass()):
        assert share(read(pixels, site), FREE) > 0.99


def test_a_lap_learns_nothing_within_a_box(read, tokens_of):
    lap = Lap()
    for pixels in map(with_bed, range(1, 5)):
        lap.add(pixels, WHOLE, tokens_of(pixels), [Box(0, 0, 340, 480)])
    assert share(read(with_bed(), Site({1: lap.rows()})), FREE, IN_BED) < 0.1


def test_a_lap_without_ground_is_refused(tokens_of):
    lap, pixels = Lap(), cv2.GaussianBlur(grass(), (0, 0), 9)
    lap.add(pixels, WHOLE, tokens_of(pixels), [])
    with pytest.raises(LvqError, match="too little"):
        lap.rows()


def test_laps_and_sites_stay_bounded(tokens_of):
    lap, pixels, rng = Lap(), grass(), np.random.default_rng(0)
    tokens = tokens_of(pixels)
    for _ in range(40):
        early = tokens.early + rng.normal(0, 0.1, 384).astype(np.float32)
        lap.add(pixels, WHOLE, tokens._replace(early=early), [])
    rows = lap.rows()
    assert MAX_ROWS / 2 < len(rows) <= MAX_ROWS
    assert (rows.dtype, rows.shape[1]) == (np.float32, ROW_WIDTH)
    assert len(Site(dict.fromkeys(range(30), rows))) <= MAX_PROTOTYPES


def test_keep_off_blocks_its_like_and_wins_over_everything(read, tokens_of, lap_rows):
    taught = tokens_of(with_bed(1)), WHOLE, Box(60, 150, 270, 200)  # It takes in some lawn.
    site = Site({1: keep_off_rows(*taught), 2: drive_here_rows(*taught), 3: lap_rows})
    view = read(with_bed(2), site)
    assert share(view, BLOCKED, IN_BED) > 0.98
    assert share(view, FREE, BESIDE_BED) > 0.98


@pytest.mark.parametrize("scene", [with_bed, with_pond])
def test_drive_here_frees_its_like_but_no_thing_on_it(read, tokens_of, lap_rows, scene):
    site = Site({1: lap_rows, 2: drive_here_rows(tokens_of(scene(1)), WHOLE, IN_BED)})
    pixels = scene(2)
    assert share(read(pixels, site), FREE, IN_BED) > 0.9
    thing, boxed = ball(pixels, 120, 150), Box(100, 350, 60, 60)
    view = read(pixels, site, boxes=[boxed])
    assert share(view, FREE, thing) == share(view, FREE, boxed) == 0


def test_a_box_outside_the_region_is_refused(tokens_of):
    with pytest.raises(LvqError, match="outside"):
        keep_off_rows(tokens_of(grass()), LOWER, UPPER)


@pytest.mark.parametrize(
    "rows",
    [
        np.ones(ROW_WIDTH),
        np.ones((2, 385)),
        np.zeros((1, ROW_WIDTH)),
        np.full((1, ROW_WIDTH), np.nan),
    ],
)
def test_damaged_rows_are_refused(rows):
    with pytest.raises(LvqError, match="rows of"):
        Site({1: rows})


def test_small_barrels_are_not_free_and_the_real_lawn_before_them_is(read, data_folder):
    for name in range(1390, 1470, 16):
        pixels = cv2.imread(str(data_folder / "field" / "images" / f"{name}.jpg"))
        view = read(pixels)
        assert share(view, FREE, LOWER) > 0.97
        labels = (data_folder / "field" / "labels" / f"{name}.txt").read_text().split()
        for _, x, y, _, _ in np.array(labels, float).reshape(-1, 5):
            assert view.mask(*SIZE)[int(480 * y), int(640 * x)] == BLOCKED
