"""The manual's examples run, its links lead somewhere, and its tables agree with the code."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest

from a2a_translator.report import LossCode
from tools import doc_tables

from .environments import NEW_SDK, OLD_SDK, ROOT, sdk_python
from .interop.processes import PATIENCE, free_port, running

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BIN = Path(sys.executable).parent


def text(name):
    return (ROOT / name).read_text("utf-8")


def blocks(name, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text(name), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize(
    "page", ["README.md", "docs/library.md", "docs/in-process.md", "docs/codemods.md"]
)
def test_python_examples_run(page):
    program = "\n".join(blocks(page, "python"))
    assert "assert" in program
    subprocess.run([sys.executable, "-W", "error::UserWarning", "-c", program], check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_tables(page):
    links = re.findall(r"\]\((?!https?:|#)([\w./-]+\.\w+)[#)]", text(page))
    assert [link for link in links if not (page.parent / link).exists()] == []
    assert doc_tables.current(text(page)) == text(page), "run python -m tools.doc_tables"


def test_every_loss_code_is_explained():
    listed = re.findall(
        r"^\| `([a-z-]+)` \|", text("docs/mapping.md").split("| Loss code")[1], re.M
    )
    assert sorted(listed) == sorted(get_args(LossCode))


@pytest.mark.parametrize(
    "command",
    ["a2a-translate", "a2a-codemod", "a2a-sidecar"]
    + [f"a2a-sidecar {verb}" for verb in ("serve", "check", "demo")],
)
def test_help_has_an_example(command):
    program, *words = command.split()
    assert "Example" in subprocess.check_output([BIN / program, *words, "--help"], text=True)


def checked(line):
    """A line of the tutorial, made to fail unless it does what its comment says."""
    if match := re.fullmatch(r"(.*?) +# (prints|fails with) (.*)", line):
        command, outcome, expected = match.groups()
        verdict = "||" if outcome == "prints" else "&&"
        found = f"grep -qF {shlex.quote(expected)} out"
        return f"{command} > out 2>&1 {verdict} {{ cat out; exit 1; }}; cat out; {found}"
    return line


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
def test_the_tutorial(tmp_path):
    set_up, *steps = blocks("docs/tutorial.md", "sh")
    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)
    # The set-up would install what these environments already hold.
    for name, sdk in (("old", OLD_SDK), ("new", NEW_SDK)):
        assert f'{name}/bin/pip install "a2a-sdk[http-server]=={sdk}"' in set_up
        (tmp_path / name).symlink_to(sdk_python(sdk).parent.parent)
    ports = {port: str(free_port()) for port in ("9999", "8080", "9090")}
    script = "\n".join(map(checked, "".join(steps).splitlines()))
    script = re.sub("|".join(ports), lambda port: ports[port[0]], script)
    script = f"trap 'kill $(jobs -p) 2> /dev/null || true' EXIT\n{script}"
    env = {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    with running(["bash", "-exc", script], cwd=tmp_path, env=env) as shell:
        assert shell.process.wait(10 * PATIENCE) == 0, shell.log()


def test_the_wheel_runs_the_demo_outside_the_checkout(tmp_path):
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", tmp_path]
    subprocess.run([*install, ROOT], check=True)
    assert len(list(tmp_path.glob("*/py.typed"))) == 3
    program = "import a2a_shims.cli as cli; print(cli.__file__); cli.main(['demo'])"
    shown = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert shown.startswith(str(tmp_path))
    assert "HELLO" in shown
