import contextlib
import json
import subprocess
import textwrap
from pathlib import Path

import pytest
from click.testing import CliRunner

from a2a_codemods.cli import main
from tests.environments import NEW_SDK, OLD_SDK, sdk_python


@contextlib.contextmanager
def _runner(version):
    command = [sdk_python(version), "-B", Path(__file__).with_name("program_runner.py")]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as process:

        def run(folder):
            print(folder, file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield run


@pytest.fixture(scope="session")
def on_old_sdk():
    """Runs a folder's main.py on a2a-sdk 0.3, and returns what it printed."""
    with _runner(OLD_SDK) as run:
        yield run


@pytest.fixture(scope="session")
def on_new_sdk():
    with _runner(NEW_SDK) as run:
        yield run


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Writes files, given by their relative paths, into the working directory."""
    monkeypatch.chdir(tmp_path)

    def write(files):
        for name, content in files.items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            is_text = isinstance(content, str)
            path.write_bytes(textwrap.dedent(content).lstrip().encode() if is_text else content)
        return tmp_path

    return write


@pytest.fixture
def codemod():
    """Runs the command in this process."""
    return lambda *args: CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False)
