"""Each page's examples run as written, in order, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

from mass_like.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(<!-- not run -->\s*)?^```(python|sh)\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.mark.filterwarnings("ignore::mass_like.MassLikeWarning")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, variables = page.read_text("utf-8"), {"__name__": "example"}
    for not_run, language, code in BLOCK.findall(text):
        if not_run:
            continue
        if language == "python":
            exec(compile(code, page.name, "exec"), variables)
        for words in re.findall(r"^(?:.* && )?(?:\S*/)?mass-like (.*)", code, re.MULTILINE):
            assert main(shlex.split(words, comments=True)) == 0
    for link in re.findall(r"\]\((?!https?:)([^)#]+)", BLOCK.sub("", text)):
        assert (page.parent / link).exists(), link
