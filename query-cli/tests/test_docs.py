"""Runs the commands that the README and the docs show on the sample image, and compares output."""

import re
import shlex

import pytest
from harness import PROJECT, run

# A command, and the lines up to the next one or the end of the block.
EXAMPLE = re.compile(
    r"^\$ \S*backref-query (.*build/sample\.img.*)\n((?:(?!\$ |```).*\n)*)", re.MULTILINE
)
PAGES = [*PROJECT.glob("*.md"), *PROJECT.glob("docs/*.md")]
EXAMPLES = [
    pytest.param(*found, id=f"{page.name}: {found[0]}")
    for page in sorted(PAGES)
    for found in EXAMPLE.findall(page.read_text())
]


def test_there_are_examples():
    assert len(EXAMPLES) >= 8


@pytest.mark.parametrize(("arguments", "shown"), EXAMPLES)
def test_an_example_prints_what_is_shown(sample_image, tmp_path, monkeypatch, arguments, shown):
    (tmp_path / "build").mkdir()
    (tmp_path / "build/sample.img").symlink_to(sample_image)
    (tmp_path / "sample").symlink_to(PROJECT / "sample")
    monkeypatch.chdir(tmp_path)
    result = run("backref-query", *shlex.split(arguments), ok=(0, 1))
    assert (result.stdout + result.stderr).strip("\n") == shown.strip("\n")
