from pathlib import Path

import pytest

from engine.core.files import WriteRefused, inert, replacing


def test_a_file_held_open_elsewhere_is_kept_and_named(tmp_path, monkeypatch):
    target = tmp_path / "report.xlsx"
    target.write_text("old")

    def in_use(*_):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(Path, "replace", in_use)
    with pytest.raises(WriteRefused, match=r"report\.xlsx.*Close it"), replacing(target) as draft:
        draft.write_text("new")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("report.xlsx", "old")]


@pytest.mark.parametrize("text", ["=1+1", "+a", "-a", "@a", "\ta", "\ra"])
def test_csv_text_cannot_become_a_formula(text):
    assert inert(text) == "'" + text
