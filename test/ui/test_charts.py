"""What the estimate's chart paints, read back from its pixels."""

import pytest

from lvq_perception.ui.state import Point
from support.monitor import application

charts = pytest.importorskip("lvq_perception.ui.rqt.charts")


def blue_in_columns(points):
    """For 60 s across the chart: how many pixels of each column are blue."""
    application()
    chart = charts.EstimateChart()
    chart.resize(1000, 400)
    chart.plot(points, None, now=60, seconds=60)
    picture = chart.grab().toImage()
    columns = ([picture.pixelColor(x, y) for y in range(400)] for x in (250, 520, 850))
    return [sum(pixel.blue() > pixel.red() + 20 for pixel in column) for column in columns]


def test_the_band_is_as_wide_as_the_interval_and_silence_leaves_a_gap():
    narrow = [Point(time, 0.4, 0.3, 0.5, True) for time in range(20)]
    wide = [Point(time, 0.4, 0.2, 0.6, True) for time in range(40, 60)]
    first, gap, last = blue_in_columns(narrow + wide)
    assert first == pytest.approx(0.2 * 400, rel=0.15)
    assert gap == 0
    assert last == pytest.approx(2 * first, abs=3)


def test_an_estimate_that_is_not_trusted_loses_its_colour():
    first, _, last = blue_in_columns([Point(t, 0.4, 0.1, 0.5, t < 30) for t in range(60)])
    assert first > 50
    assert last == 0
