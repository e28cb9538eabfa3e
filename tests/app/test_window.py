import threading

import openpyxl
import pytest
from pypdf import PdfReader
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from engine.site import backups
from tests.helpers import as_csv, daily_log, simulated_silo, stored


def headline(view):
    return view.notices.notices[0].text.replace("\xa0", " ")


def contents(engineer, name="Silo 1"):
    return stored(engineer.window.session.site, name)


def test_from_the_warehouse_logbook_to_a_forecast_and_two_reports(engineer, shared, tmp_path):
    window = engineer.window
    preview = engineer.drop(shared / "grain/warehouse-raw.xlsx")
    assert "271,200 new readings" in headline(preview)
    assert preview.corrections.header_rows.text() == "1-2"
    engineer.click(preview.import_button)
    assert window.silos.isVisible()
    assert window.silos.heat_map.map.values.shape[1] == 200

    engineer.click(window.silos.forecast_button)
    assert window.silos.forecast.predicted.shape == (1, 204, 9)
    assert "7 days ahead was off by" in window.silos.trust.notices[0].text
    engineer.click(engineer.menu("Export report").pdf_button, tmp_path / "r.pdf")
    engineer.click(engineer.menu("Export report").workbook_button, tmp_path / "r.xlsx")
    assert "布点号" in PdfReader(tmp_path / "r.pdf").pages[0].extract_text()
    assert openpyxl.load_workbook(tmp_path / "r.xlsx", read_only=True)["Forecast"].max_row == 204 * 9 + 1


def test_corrections_in_the_preview_are_applied_and_remembered(engineer):
    preview = engineer.drop_text("Date,A,B,C\n01/02/2026,50,5o,1\n02/02/2026,59,50,2")
    corrections = preview.corrections
    assert "could be day/month/year" in headline(preview)
    assert not preview.import_button.isEnabled()
    engineer.pick(corrections.date_order, "day/month/year")
    assert list(corrections.skipped.table.rows[0]) == ["C2", "Skipped", "text instead of a number", "5o"]
    engineer.paste(corrections.cells, 1, 2, "41")
    engineer.paste(corrections.channels, 0, 2, "Top\tGrain temperature\tF\nFloor\tGrain temperature\t°F")
    engineer.paste(corrections.columns, 3, 2, "Skipped")
    engineer.click(preview.import_button)
    engineer.bring_in("Date,A,B,C\n03/02/2026,68,32,3")
    assert contents(engineer) == {"Top": [10, 15, 20], "Floor": [5, 10, 0]}


def test_conflicts_are_shown_replaced_and_undone(engineer):
    engineer.bring_in(daily_log([1, 2]))
    preview = engineer.drop_text(daily_log([1, 9, 3]))
    assert "1 new reading, 1 already stored, 1 conflict" in headline(preview)
    assert preview.corrections.conflicts.table.rows[0][1:4] == ["T1", 2, 9]
    preview.replace_stored.click()
    engineer.click(preview.import_button)
    assert contents(engineer) == {"T1": [1, 9, 3]}
    engineer.menu("Logbooks")
    engineer.click(engineer.window.logbooks.undo_button, None)
    assert contents(engineer) == {"T1": [1, 9, 3]}
    engineer.click(engineer.window.logbooks.undo_button, "Undo import")
    assert contents(engineer) == {"T1": [1, 2]}


def test_several_files_at_once_with_one_that_is_broken(engineer, tmp_path):
    for number in (1, 2):
        (tmp_path / f"bin {number}.csv").write_text(daily_log([number]))
    (tmp_path / "cut.xlsx").write_bytes(b"PK\x03\x04")
    preview = engineer.drop(*(tmp_path / name for name in ("bin 1.csv", "cut.xlsx", "bin 2.csv")))
    assert "cut.xlsx is damaged" in engineer.window.messages.text
    engineer.click(preview.import_button)
    assert (contents(engineer, "Bin 1"), contents(engineer, "Bin 2")) == ({"T1": [1]}, {"T1": [2]})


def test_a_silo_made_by_hand_takes_pasted_readings_and_is_audited(engineer, tmp_path):
    editor = engineer.menu("Assets and channels")
    engineer.click(editor.add_channel_button)
    engineer.paste(editor.channels, 0, 0, "Top\nFloor")
    engineer.paste(editor.rules.grid, 0, 3, "18")
    engineer.click(editor.save_button)
    entry = engineer.menu("Type readings")
    engineer.paste(entry.grid, 0, 0, "2026-01-01 08:00\t19,5\tten")
    engineer.click(entry.save_button)
    assert "row 1, Floor" in entry.messages.text
    engineer.paste(entry.grid, 0, 2, "10")
    engineer.click(entry.save_button)
    assert contents(engineer) == {"Top": [19.5], "Floor": [10]}
    engineer.window.show_tab("Silos")
    engineer.wait()
    assert headline(engineer.window.silos).startswith("1 sensor above the limit of 18.0 °C")
    engineer.menu("US units")
    assert "64.4 °F" in headline(engineer.window.silos)

    trail = engineer.menu("Audit trail")
    engineer.pick(trail.action, "limit")
    engineer.click(trail.export_button, tmp_path / "trail.xlsx")
    assert [row[-1] for row in openpyxl.load_workbook(tmp_path / "trail.xlsx").active.values][1:] == [
        "High grain temperature, limit: 25 to 18"
    ]
    trail.accept()


def test_too_little_history_says_how_much_is_needed(engineer):
    engineer.bring_in(as_csv(simulated_silo(8)))
    engineer.click(engineer.window.silos.forecast_button)
    assert "needs at least 19 days" in engineer.window.messages.text
    assert engineer.window.silos.forecast_button.isEnabled()


def test_training_shows_its_loss_and_can_be_cancelled(engineer, qtbot):
    window = engineer.window
    engineer.bring_in(as_csv(simulated_silo(200)))
    engineer.click(window.silos.forecast_button, wait=False)
    qtbot.waitUntil(lambda: len(window.silos.loss_curve.chart.series[0].x) > 0, timeout=120_000)
    assert window.silos.loss_curve.isVisible()
    window.training.cancel()
    engineer.wait()
    engineer.menu("Models")
    assert (window.silos.forecast, window.models.list.table.rows, window.messages.text) == (None, [], "")


def test_the_models_tab(engineer, tmp_path):
    tab = engineer.window.models
    engineer.bring_in(as_csv(simulated_silo(60)))
    engineer.menu("Models")
    for name in ("ridge", "persistence"):
        tab.kind.setCurrentText(name)
        engineer.click(tab.train_button)
    tab.list.pick([1])
    assert [column.name for column in tab.scores.table.columns][1:5] == [
        "MAE",
        "Persistence MAE",
        "RMSE",
        "Persistence RMSE",
    ]
    assert tab.backtest.chart.title.startswith("Backtest 7 days ahead")
    engineer.click(tab.buttons["choose"])
    engineer.click(tab.buttons["export"], tmp_path / "a.gdmodel")
    engineer.click(tab.buttons["retrain"])
    engineer.click(tab.buttons["delete"], "Delete")
    engineer.click(tab.import_button, [tmp_path / "a.gdmodel"])
    assert [(row[1], row[-1]) for row in tab.list.table.rows] == [
        ("ridge", "in use"),
        ("persistence", ""),
        ("ridge", ""),
    ]
    engineer.click(tab.import_button, [tmp_path / "Silo 1.csv"])
    assert "not a whole GrainDesk model" in engineer.window.messages.text


def test_new_copy_reopen_and_restore(engineer, tmp_path):
    engineer.bring_in(daily_log([1, 2]))
    engineer.menu("Save a copy", tmp_path / "copy.graindesk")
    engineer.menu("New site", tmp_path / "empty.graindesk")
    assert (engineer.window.windowTitle(), engineer.window.session.assets) == ("empty – GrainDesk", [])
    engineer.menu("Open site", [tmp_path / "Silo 1.csv"])
    assert "not a GrainDesk site" in engineer.window.messages.text
    engineer.drop(tmp_path / "copy.graindesk")
    assert [path.stem for path in engineer.window.session.preferences.recent_sites] == ["copy", "empty", "My plant"]
    engineer.quit()

    (tmp_path / "copy.graindesk").write_bytes(b"spoilt" * 1000)
    engineer.start()
    assert "Restore from backup" in engineer.window.messages.text
    engineer.menu("Restore from backup", list(backups.backup_folder(tmp_path / "copy.graindesk").iterdir()))
    assert contents(engineer) == {"T1": [1, 2]}


def test_a_refused_export_offers_another_name(engineer, tmp_path):
    engineer.bring_in(daily_log([1, 2]))
    engineer.click(
        engineer.menu("Export report").pdf_button, tmp_path / "gone" / "r.pdf", "Another name…", tmp_path / "r.pdf"
    )
    assert "could not be written" in engineer.questions[-2]
    assert (tmp_path / "r.pdf").read_bytes().startswith(b"%PDF")


def test_a_table_can_be_imported_from_the_clipboard(engineer):
    QApplication.clipboard().setText("Date\tT1\r\n2026-01-01\t12,5\r\n")
    engineer.menu("Import from the clipboard")
    engineer.click(engineer.window.logbooks.preview.import_button)
    assert contents(engineer, "Clipboard") == {"T1": [12.5]}


def test_results_arrive_on_the_gui_thread_and_a_superseded_one_never_does(engineer):
    tasks, heard, release = engineer.window.session.tasks, [], threading.Event()
    tasks.start("old", lambda _: release.wait(), heard.append, key="same")
    tasks.start(
        "new", lambda _: threading.get_ident(), lambda worker: heard.append(worker != threading.get_ident()), key="same"
    )
    engineer.wait()
    release.set()
    tasks.start("broken", lambda _: 1 / 0)
    engineer.wait()
    assert heard == [True]
    assert "Unexpected error" in engineer.window.messages.text


@pytest.mark.parametrize("theme", ["Light", "Dark"])
def test_every_tab_fits_a_small_laptop(engineer, theme):
    engineer.menu(theme)
    engineer.bring_in(as_csv(simulated_silo(30)))
    engineer.drop_text(daily_log([1], "A very long header " * 9), "A very long file name " * 5 + ".csv")
    for tab in ("Overview", "Connections", "Silos", "Logbooks", "Models"):
        engineer.menu(tab)
        size = engineer.window.minimumSizeHint()
        assert size.width() <= 1270
        assert size.height() <= 640


def test_typing_moves_down_and_a_pasted_header_is_checked(engineer, qtbot):
    engineer.bring_in(daily_log(["1,2"], "T1,T2"), "Silo 2.csv")
    engineer.bring_in(daily_log(["1,2"], "T1,T2"))
    entry = engineer.menu("Type readings")
    assert entry.asset.currentText() == "Silo 1"
    engineer.paste(entry.grid, 0, 0, "Time\tT2\tT1\n2026-01-01\t5\t6")
    assert "not the name of its column" in entry.messages.text
    engineer.paste(entry.grid, 0, 0, "Time\tT1\tT2\n2026-01-01\t\t6\n2026-01-02\t\t7")
    entry.grid.setCurrentIndex(entry.grid.model().index(0, 1))
    for value in ("20", "21"):
        entry.grid.edit(entry.grid.currentIndex())
        qtbot.keyClicks(entry.grid.focusWidget(), value)
        qtbot.keyClick(entry.grid.focusWidget(), Qt.Key.Key_Return)
        qtbot.wait(10)
    engineer.click(entry.save_button)
    assert contents(engineer) == {"T1": [1, 20, 21], "T2": [2, 6, 7]}


def test_one_entry_fills_the_selected_cells_and_a_remembered_unit_is_announced(engineer, qtbot):
    preview = engineer.drop_text(daily_log(["50,59,68"], "T1,T2,T3"))
    grid = preview.corrections.channels
    first, last = (grid.visualRect(grid.model().index(row, 4)).center() for row in (0, 2))
    qtbot.mouseClick(grid.viewport(), Qt.MouseButton.LeftButton, pos=first)
    qtbot.mouseClick(grid.viewport(), Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier, last)
    qtbot.mouseClick(grid.viewport(), Qt.MouseButton.LeftButton, pos=first)
    qtbot.mouseDClick(grid.viewport(), Qt.MouseButton.LeftButton, pos=first)
    qtbot.keyClicks(grid.focusWidget(), "F")
    qtbot.keyClick(grid.focusWidget(), Qt.Key.Key_Return)
    qtbot.wait(10)
    engineer.wait()
    engineer.click(preview.import_button)
    assert contents(engineer) == {"T1": [10], "T2": [15], "T3": [20]}
    engineer.drop_text(daily_log(["1,2,3"], "T1,T2,T3"), "Silo 2.csv")
    assert "3 channels in °F" in preview.notices.notices[-1].text
    engineer.click(preview.corrections.guess_button)
    engineer.click(preview.import_button)
    assert contents(engineer, "Silo 2")["T1"] == [1]
