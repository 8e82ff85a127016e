"""Whole programs print the same on 0.3 before the codemod, and on 1.x after it.

The programs are model-written. Each expected.txt is what its program prints on a2a-sdk 0.3.26,
with Python 3.11.
"""

import shutil
import sys
from pathlib import Path

import pytest

from tests.environments import OLD_SDK, sdk_python

PROGRAMS = sorted(path.parent for path in Path(__file__).with_name("programs").glob("*/main.py"))
each_program = pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.name)


@each_program
def test_prints_the_same_before_and_after(program, tmp_path, codemod, on_old_sdk, on_new_sdk):
    expected = (program / "expected.txt").read_text()
    shutil.copytree(program, tmp_path, dirs_exist_ok=True)
    before = on_old_sdk(tmp_path)
    # Python 3.10 formats an enum in an f-string as its value.
    assert before == expected or sys.version_info < (3, 11)
    assert "Traceback" not in before

    first = codemod(tmp_path)
    assert first.exit_code < 2, first.output
    assert codemod("--diff", tmp_path).stdout == ""

    if "httpx_sse" in (program / "main.py").read_text():
        # 0.3 installed this for its users, and 1.x does not.
        (package,) = sdk_python(OLD_SDK).parent.parent.glob("lib/*/site-packages/httpx_sse")
        (tmp_path / package.name).symlink_to(package)
    assert on_new_sdk(tmp_path) == before


@pytest.mark.parametrize(
    "name", ["legacy_send", "factory_stream", "raw_jsonrpc_send", "raw_rest", "raw_sse_stream"]
)
def test_a_migrated_client_speaks_1_0(name, tmp_path, codemod, on_new_sdk):
    program = PROGRAMS[0].with_name(name)
    shutil.copytree(program, tmp_path, dirs_exist_ok=True)
    assert codemod("--only-1.0", tmp_path).exit_code == 0
    assert not any("v0_3_compat" in path.read_text() for path in tmp_path.glob("*.py"))
    assert on_new_sdk(tmp_path) == (program / "expected.txt").read_text()


@pytest.mark.parametrize("name", ["raw_jsonrpc_send", "raw_rest"])
def test_a_migrated_server_still_serves_its_0_3_caller(name, tmp_path, codemod, on_new_sdk):
    program = PROGRAMS[0].with_name(name)
    shutil.copytree(program, tmp_path, dirs_exist_ok=True)
    codemod(tmp_path / "server.py")
    assert (tmp_path / "main.py").read_text() == (program / "main.py").read_text()
    assert on_new_sdk(tmp_path) == (program / "expected.txt").read_text()
