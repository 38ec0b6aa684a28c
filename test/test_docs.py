import doctest
import importlib
import re
import subprocess
import sys
from pathlib import Path

import pytest

import lvq_perception
from lvq_perception.cli.main import COMMANDS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
WITH_EXAMPLES = [
    ".".join(file.relative_to(ROOT).with_suffix("").parts)
    for file in sorted(ROOT.glob("lvq_perception/**/*.py"))
    if ">>> " in file.read_text(encoding="utf-8")
]


def text_of(name):
    return (ROOT / name).read_text(encoding="utf-8")


def python(*args, **more):
    command = [sys.executable, "-X", "utf8", *map(str, args)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=True, **more).stdout


def test_the_settings_page_is_up_to_date():
    assert python(ROOT / "scripts/settings_page.py") == text_of("docs/settings.md")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    broken = []
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / file if file else page
        if not target.exists():
            broken.append(file)
        elif anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target), re.MULTILINE)
            if anchor not in {
                re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings
            }:
                broken.append(f"{file}#{anchor}")
    assert broken == []


def test_the_docs_name_every_page_command_and_public_name():
    assert all(f"docs/{page.name}" in text_of("README.md") for page in PAGES[1:])
    assert all(f"`lvq {name}" in text_of("docs/commands.md") for name in COMMANDS)
    assert all(f"`{name}" in text_of("docs/python.md") for name in lvq_perception.__all__)


def test_the_python_examples_print_what_they_say(tmp_path):
    examples = re.findall(r"```python\n(.*?)```", text_of("docs/python.md"), re.DOTALL)
    assert examples
    for example in examples:
        promised = re.findall(r"print\(.*\)  # (.*)", example)
        assert python("-c", example, cwd=tmp_path).splitlines() == promised


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_docstring_examples_hold(module):
    outcome = doctest.testmod(importlib.import_module(module))
    assert (outcome.failed, outcome.attempted > 0) == (0, True)
