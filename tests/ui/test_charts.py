import struct
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from datumfit.core.charts import BarChart, HeatMap, Histogram, LineChart, ScatterChart
from datumfit.ui.charts import figure, png

pytest.importorskip("matplotlib")
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def every_kind(values, title="Title"):
    x = np.arange(1.0, len(values) + 1)
    return [
        BarChart(title, "m", tuple(title + str(each) for each in x), {title: values}, True),
        LineChart(title, "x", "y", {title: (x, values)}, True),
        ScatterChart(title, "x", "y", {title: (values, values)}),
        Histogram(title, "x", {title: values}),
        HeatMap(title, "x", "y", title, x, x, np.outer(values, values), (1, 1)),
    ]


@pytest.mark.parametrize("values", [[0.01, 2.0, np.nan, np.inf], [0.0], [np.nan, np.nan]])
def test_awkward_values_and_dollar_signs_are_drawn_at_the_size_asked(values):
    for chart in every_kind(np.array(values), r"$\nothing$"):
        assert struct.unpack(">II", png(chart, 300, 200, scale=2)[16:24]) == (600, 400)


def test_bars_and_bins_hold_the_data():
    bars, _, _, histogram, _ = every_kind(np.array([1.0, 1.0, 5.0]))
    assert [bar.get_width() for bar in figure(bars, 300, 200).axes[0].patches] == [1, 1, 5]
    heights = [bar.get_height() for bar in figure(histogram, 300, 200).axes[0].patches]
    assert (heights[0], heights[-1], sum(heights)) == (2, 1, 3)


def test_a_dark_chart_has_light_text():
    drawn = figure(every_kind(np.ones(2))[0], 300, 200, dark=True)
    assert max(drawn.get_facecolor()[:3]) < 0.3
    assert drawn.axes[0].xaxis.label.get_color() == "#eeeeee"


def test_threads_draw_the_same_picture():
    chart = every_kind(np.arange(1.0, 9))[1]
    with ThreadPoolExecutor(3) as pool:
        assert len(set(pool.map(lambda _: png(chart, 300, 200), range(4)))) == 1
