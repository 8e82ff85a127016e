"""Notebooks, dependency files, odd encodings, and the files that a run could pass over."""

import json
import subprocess

import pytest

from a2a_codemods import CodemodError, migrate_source
from a2a_codemods.rewrite import comments

OLD = "from a2a.types import TextPart\n\npart = TextPart(text='é')\n"
NEW = "from a2a.types import Part\n\npart = Part(text='é')\n"
RAISED = ">=1.4.1,<2"


def notebook(*sources):
    cells = [{"cell_type": "markdown", "source": []}]
    cells += [{"cell_type": "code", "source": source.splitlines(True)} for source in sources]
    return json.dumps({"cells": cells, "nbformat": 4}).encode()


def test_cr_line_ends_are_kept(project, codemod):
    old, new = (text.replace("\n", "\r") for text in (OLD, NEW))
    root = project({"a.py": old.encode(), "mixed.py": OLD.replace("\n", "\r", 2).encode()})
    assert "a.py: 1, 3" in codemod(".").output
    assert (root / "a.py").read_bytes() == new.encode()
    assert (root / "mixed.py").read_bytes() == NEW.encode()
    assert migrate_source(old).code == new


def test_output_that_python_refuses_is_never_returned(monkeypatch):
    monkeypatch.setattr(comments, "strip_marks", lambda code: (code, []))
    with pytest.raises(CodemodError, match="left as it is"):
        migrate_source(OLD)


@pytest.mark.parametrize(
    ("name", "old", "new", "encoding"),
    [
        ("a.py", OLD, NEW, "utf-8-sig"),
        ("a.py", f"# coding: latin-1\n{OLD}", f"# coding: latin-1\n{NEW}", "latin-1"),
        ("requirements.txt", "a2a-sdk==0.3.26\r\nx\r\n", "a2a-sdk==1.4.1\r\nx\r\n", "utf-16"),
    ],
)
def test_the_diff_applies_in_any_encoding(name, old, new, encoding, project, codemod):
    path = project({name: old.encode(encoding)}) / name
    subprocess.run(["git", "apply"], input=codemod("--diff", ".").stdout_bytes, check=True)
    assert path.read_bytes() == new.encode(encoding)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "pyproject.toml",
            '[project]\ndependencies = [\n"a2a-sdk@",\n]\nkeywords = [\n"a2a-sdk",\n]',
        ),
        (
            "pyproject.toml",
            '[dependency-groups]\na = ["a2a-sdk@"]\n[tool.deptry]\nignore = ["a2a-sdk"]',
        ),
        (
            "pyproject.toml",
            '[tool.uv]\ndev-dependencies = ["a2a-sdk@"]\nno-build-package = ["a2a-sdk"]',
        ),
        ("pyproject.toml", '[tool.poetry.extras]\nagents = ["a2a-sdk"]'),
        ("pyproject.toml", '[tool.deptry.package_module_name_map]\na2a-sdk = "a2a"'),
        ("setup.cfg", "[metadata]\nkeywords =\n a2a-sdk\n[options]\ninstall_requires =\n a2a-sdk@"),
        ("setup.py", "v = version('a2a-sdk')\nsetup(install_requires=['a2a-sdk@'])"),
        ("environment.yml", "dependencies:\n  - pip:\n    - a2a-sdk@"),
        ("tool", "#!/usr/bin/env python3\nprint('a2a-sdk<1')"),
    ],
)
def test_only_requirements_are_raised(name, text, project, codemod):
    path = project({name: text.replace("@", "")}) / name
    assert codemod(".").exit_code == 0
    assert path.read_text() == text.replace("@", RAISED)


@pytest.mark.parametrize("name", ["a.pyi", "a.pyw", "bin/tool"])
def test_python_under_other_names_is_migrated(name, project, codemod):
    shebang = "#!/usr/bin/env python3\n"
    root = project({name: shebang + OLD, "NOTES": OLD})
    codemod(".")
    assert (root / name).read_text("utf-8") == shebang + NEW
    assert (root / "NOTES").read_text("utf-8") == OLD


@pytest.mark.parametrize(
    ("name", "lock"),
    [
        ("uv.lock", '[[package]]\nname = "a2a-sdk"\nversion = "0.3.26"\n'),
        ("Pipfile.lock", '{"default": {\n"a2a-sdk": {"hashes": [], "version": "==0.3.26"}}}'),
    ],
)
def test_a_stale_lock_file_is_reported(name, lock, project, codemod):
    path = project({name: lock}) / name
    assert f"{name}:2: requirements this locks a2a-sdk below 1.0" in codemod(".").output
    assert path.read_text() == lock
    project({name: lock.replace("0.3.26", "1.4.1")})
    assert codemod(".").exit_code == 0


def test_links_to_0_3_code_elsewhere_are_reported(project, codemod):
    root = project({"shared/old.py": OLD, "shared/new.py": NEW, "app/a.py": OLD})
    links = {"old.py": "../shared/old.py", "new.py": "../shared/new.py", "lib": "../shared"}
    for name, target in {**links, "b.py": "a.py", "loop.py": "loop.py"}.items():
        (root / "app" / name).symlink_to(target)
    findings = json.loads(codemod("--format", "json", "app").stdout)["findings"]
    assert [f["path"] for f in findings if f["outcome"] == "manual"] == ["app/lib", "app/old.py"]
    assert (root / "shared/old.py").read_text("utf-8") == OLD


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('%pip install -q "a2a-sdk==0.3.26" httpx', '%pip install -q "a2a-sdk==1.4.1" httpx'),
        ("!pip install x \\\n  a2a-sdk[sql]", f'!pip install x \\\n  "a2a-sdk[sql]{RAISED}"'),
        ("pip install a2a-sdk==0.3.2 > log", "pip install a2a-sdk==1.4.1 > log"),
        ("%time [TextPart(text='a')]", "%time [Part(text='a')]"),
        ("!pip show a2a-sdk", "!pip show a2a-sdk"),
        (
            "%%writefile requirements.txt\na2a-sdk<1",
            f"%%writefile requirements.txt\na2a-sdk{RAISED}",
        ),
        ("%time x = TextPart(text='a')\n\nx", "%time x = Part(text='a')\n\nx"),
        (
            "if part:\n  x = %timeit -n 3 -o TextPart(text='a')\n  x",
            "if part:\n  x = %timeit -n 3 -o Part(text='a')\n  x",
        ),
    ],
)
def test_magics_are_migrated(before, after, project, codemod):
    path = project({"n.ipynb": notebook(OLD, before)}) / "n.ipynb"
    assert codemod(".").exit_code == 0
    assert path.read_bytes() == notebook(NEW, after)
    assert codemod("--check", ".").exit_code == 0


def test_cells_that_are_passed_over_are_reported_by_number(project, codemod):
    others = ("what is this (", f"%%writefile a.py\n{OLD}", f"%%writefile b.py\n{NEW}")
    path = project({"n.ipynb": notebook(*others, OLD)}) / "n.ipynb"
    assert codemod(".").output.splitlines()[:-1] == [
        "Rewritten",
        "  n.ipynb: cell 5:1, cell 5:3",
        "Manual",
        "  n.ipynb:cell 2:1: notebooks this cell is not valid Python, so it was left as it is",
        "  n.ipynb:cell 3:1: notebooks %%writefile hides 0.3 code; migrate it as a file,"
        " and paste it back",
    ]
    assert path.read_bytes() == notebook(*others, NEW)


def test_new_imports_come_after_installs_and_cell_magics(project, codemod):
    code = "%%time\nfrom a2a.types import *\nTextPart(text='a')\nAgentCard(url='u')"
    path = project({"n.ipynb": notebook("%pip install x", code)}) / "n.ipynb"
    codemod(".")
    _, install, timed = (cell["source"] for cell in json.loads(path.read_text())["cells"])
    assert install == ["%pip install x"]
    assert timed[:2] == ["%%time\n", "from a2a.types import AgentInterface, Part\n"]
