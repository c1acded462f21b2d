import io
import sys

import pytest

from mass_like.display import progress as module


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_elsewhere_the_items_are_handed_back(monkeypatch):
    monkeypatch.setattr(sys, "stderr", io.StringIO())
    items = [1, 2]
    assert module.progress(items, "Fitting") is items


@pytest.mark.parametrize(("delay", "shown"), [(0, True), (3600, False)])
def test_a_terminal_shows_the_bar_after_the_delay(monkeypatch, delay, shown):
    monkeypatch.setattr(sys, "stderr", Terminal())
    monkeypatch.setattr(module, "DELAY_SECONDS", delay)
    assert list(module.progress(iter([1, 2]), "Fitting", total=2)) == [1, 2]
    assert ("Fitting" in sys.stderr.getvalue()) == shown
