"""Short clients and servers that must print on 1.x what they print on 0.3, with no TODO.

The programs are model-written.
"""

import pytest

from a2a_codemods.findings import TODO
from tests.codemods.test_same_behaviour import PRELUDE, SNIPPETS

_, *CASES = f"\n{SNIPPETS.with_name('clients.txt').read_text()}".split("\n#### ")
SOURCES = {case.partition("\n")[0]: f"{PRELUDE}\n# {case}" for case in CASES}


@pytest.mark.parametrize("name", SOURCES)
def test_same_output(name, tmp_path, codemod, on_old_sdk, on_new_sdk):
    main = tmp_path / "main.py"
    main.write_text(SOURCES[name])
    expected = on_old_sdk(tmp_path)
    assert expected and "Traceback" not in expected, expected

    result = codemod(tmp_path)
    assert result.exit_code == 0, result.output
    assert on_new_sdk(tmp_path) == expected, main.read_text()
    assert TODO not in main.read_text()
    assert codemod("--diff", tmp_path).stdout == ""
