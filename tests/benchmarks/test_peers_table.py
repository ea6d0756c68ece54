import pytest

from benchmarks.peers import table
from benchmarks.peers.__main__ import ROWS
from benchmarks.peers.table import Figure, Line


@pytest.mark.parametrize(
    ("unit", "theirs", "ours", "ratio", "missed"),
    [
        ("s", Figure(300), Figure(12), "25×", False),
        ("s", Figure(300), Figure(16), "18.8×", True),
        ("games/s", Figure(300), Figure(12), "0.04×", True),
        ("games/s", Figure(400), Figure(2e6), "5,000×", False),
        ("s", Figure(300), Figure(12, cut_short=True), "under 25×", True),
        ("s", Figure(300, cut_short=True), Figure(12), "over 25×", False),
        ("s", Figure(300, cut_short=True), Figure(60), "over 5×", True),
    ],
)
def test_a_target_is_met_only_when_the_figures_show_it(unit, theirs, ours, ratio, missed):
    line = Line("work", "peer", unit, theirs, ours, 20)
    assert (line.cells()[-1], line.misses_target) == (ratio, missed)


def test_a_row_replaces_only_its_own_lines(tmp_path, monkeypatch):
    page, original = tmp_path / "page.md", table.PAGE.read_text()
    page.write_text(original)
    monkeypatch.setattr(table, "PAGE", page)
    monkeypatch.setattr(table, "RESULTS", tmp_path / "results.json")
    old, other, new = (Line(work, "peer", "s", Figure(2, "a note"), Figure(1)) for work in "abc")
    for row, line in ("second", old), ("first", other), ("second", new):
        table.publish(row, [line], ["first", "second"])
    before, inside, after = page.read_text().split("<!-- peers:")
    assert inside.partition("-->")[2].strip() == table.markdown([other, new])
    assert [before, after] == original.split("<!-- peers:")[::2]


def test_the_page_shows_every_row_as_it_is_stored():
    """Otherwise measuring one row would bring back old figures for the others."""
    rows = table.measured()
    shown = table.PAGE.read_text().split("<!-- peers:")[1].partition("-->")[2].strip()
    assert list(rows) == list(ROWS)
    assert shown == table.markdown([line for each in rows.values() for line in each])
