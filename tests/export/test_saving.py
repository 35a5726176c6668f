from pathlib import Path

import pytest

from dice_widget import DiceWidget
from tests.ui.probes import criss_cross, table

NAME = "<script>$x^$</script>"


@pytest.fixture(scope="module")
def w():
    X = table().rename(columns={"x3": NAME})
    widget = DiceWidget(
        lambda X: criss_cross(X.rename(columns={NAME: "x3"})), X, feature="x2", color_by=NAME
    )
    yield widget
    widget.close()


@pytest.mark.parametrize(
    ("name", "start"), [("a.png", b"\x89PNG"), ("a.SVG", b"<?xml"), ("a.pdf", b"%PDF")]
)
def test_the_name_picks_the_format(w, tmp_path, name, start):
    assert w.save(tmp_path / name).read_bytes().startswith(start)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_a_failed_save_leaves_the_old_file_whole(w, tmp_path, monkeypatch):
    target = tmp_path / "a.png"
    target.write_text("old")

    def fill_the_disk(path, content):
        path.write_text("half")
        raise OSError("No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        w.save(target)
    assert target.read_text() == "old"
    assert list(tmp_path.iterdir()) == [target]


def test_a_bad_name_says_why(w, tmp_path):
    with pytest.raises(ValueError, match=r"\.pdf"):
        w.save(tmp_path / "a.docx")
    with pytest.raises(FileNotFoundError, match="no such folder"):
        w.save(tmp_path / "nowhere" / "a.png")


@pytest.mark.parametrize(("tab", "text"), [("overview", "3 features"), ("pair", "H² = ")])
def test_pictures_are_of_the_open_tab(tmp_path, tab, text):
    w = DiceWidget(criss_cross, table(), feature="x2", tabs=[tab])
    assert text in w.save(tmp_path / "a.svg").read_text(encoding="utf-8")
    w.close()
