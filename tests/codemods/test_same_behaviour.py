"""Short programs, one hazard each, that must print on 1.x exactly what they print on 0.3.

The programs are model-written. Only those named as marked may get a TODO.
"""

import sys
from pathlib import Path

import pytest

from a2a_codemods.findings import TODO

FILES = ("snippets.txt", "snippets_data.txt", "clients.txt")
TEXT = "\n".join((Path(__file__).with_name("programs") / name).read_text() for name in FILES)
PRELUDE, *CASES = TEXT.split("\n#### ")
SOURCES = {case.partition("\n")[0]: f"{PRELUDE}\n# {case}" for case in CASES}


@pytest.mark.parametrize("name", SOURCES)
def test_same_output(name, tmp_path, codemod, on_old_sdk, on_new_sdk):
    if name.endswith("(3.11)") and sys.version_info < (3, 11):
        pytest.skip("the program needs Python 3.11")
    main = tmp_path / "main.py"
    main.write_text(SOURCES[name])
    expected = on_old_sdk(tmp_path)
    assert expected and "Traceback" not in expected, expected

    result = codemod(tmp_path)
    assert result.exit_code < 2, result.output
    assert on_new_sdk(tmp_path) == expected, main.read_text()
    assert (TODO in main.read_text()) == name.endswith("(marked)"), result.output
    assert codemod("--diff", tmp_path).stdout == ""
