from datetime import UTC, datetime

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QApplication

from engine.core.display import Display
from engine.core.figures import Chart, Column, Series, Table
from widgets.tables import TableView
from widgets.trend import TrendView

NOON = datetime(2026, 6, 1, 12, tzinfo=UTC).timestamp()


@pytest.fixture
def trend(qtbot):
    view = TrendView()
    qtbot.addWidget(view)
    view.resize(700, 300)
    view.show()
    return view


def test_the_curve_is_drawn_and_its_unit_gets_no_prefix(trend):
    line = Series("Air", np.arange(50_000.0), np.linspace(0, 5000, 50_000))
    trend.show_chart(Chart("Flow", "m³/h", [line]), Display())
    image = trend.plot.grab().toImage()
    assert line.colour in {image.pixelColor(image.width() // 2, y).name().upper() for y in range(image.height())}
    assert ">m³/h" in trend.axes["left"].labelString()


def test_axis_and_cursor_show_the_plant_clock_and_names_stay_text(trend):
    display = Display("Asia/Kolkata", decimal_mark=",")
    line = Series("<i>T1", NOON + 3600 * np.arange(5), np.arange(5) + 20.5)
    trend.show_chart(Chart("T", "°C", [line], display.zone), display)
    axis = trend.axes["bottom"]
    ((_, ticks),) = axis.tickValues(NOON, NOON + 7200, 300)
    assert axis.tickStrings(ticks, 1, 1) == ["18:00", "19:00"]
    trend.point_at(QPointF(NOON + 3500, 0))
    assert all(part in trend.caption.text() for part in ("2026-06-01 18:30", "21,5", "&lt;i&gt;T1"))


def test_tables_sort_naturally_and_copy_for_excel(qtbot):
    view = TableView(sortable=True)
    qtbot.addWidget(view)
    rows = [["T10", 1.5], ["=T2", float("nan")], ["T9", -3.0]]
    view.show_table(Table("", [Column("Name"), Column("Now", "°C", 1)], rows), Display(decimal_mark=","))
    view.sortByColumn(1, Qt.SortOrder.AscendingOrder)
    view.selectAll()
    qtbot.keyClick(view, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    assert QApplication.clipboard().text() == "Name\tNow (°C)\r\nT9\t-3,0\r\nT10\t1,5\r\n'=T2\t\r\n"
    view.sortByColumn(0, Qt.SortOrder.AscendingOrder)
    view.selectRow(1)
    assert view.picked_rows() == [2]
