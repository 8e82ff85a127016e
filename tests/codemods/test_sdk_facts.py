"""The recorded facts and the support module agree with the real SDKs and the vocabulary."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from a2a_codemods.rewrite import support
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import NEW, OLD
from a2a_translator import vocabulary
from tests.environments import NEW_SDK, OLD_SDK, sdk_python

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(("version", "facts"), [(OLD_SDK, OLD), (NEW_SDK, NEW)])
def test_the_recorded_facts_are_current(version, facts):
    command = [sdk_python(version), ROOT / "tools" / "sdk_facts.py"]
    found = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert found["version"] == facts.version
    # How an annotation is spelled depends on the Python version, so only names are compared.
    models = {name: s for name, s in found["symbols"].items() if s["kind"] == "model"}
    assert {name: list(s["fields"]) for name, s in models.items()} == {
        name: list(facts[name].fields) for name in facts.named("")
    }
    assert found["modules"]["a2a.types"] == facts.modules["a2a.types"]


def test_every_rename_leads_from_an_old_name_to_a_new_one():
    assert [
        old for old, new in changes.RENAMED.items() if old not in OLD or not NEW.home(new)
    ] == []


def test_the_search_for_support_definitions_finds_what_parsing_does():
    files = sorted((ROOT / "codemods" / "a2a_codemods" / "runtime").glob("*.py"))
    parsed = [name for file in files for name in support._read(file.read_text("utf-8"))[0]]
    assert list(support._homes()) == parsed


def test_each_support_definition_stands_on_its_own(tmp_path, on_new_sdk):
    modules = {name: support.render([name], versions=["1.0"]) for name in support.available()}
    for name, code in modules.items():
        assert "a2a_codemods" not in code
        (tmp_path / f"only_{name}.py").write_text(code)
    lint = [
        "ruff",
        "check",
        "--isolated",
        "--select",
        "F,I",
        "--output-format",
        "concise",
        tmp_path,
    ]
    assert (
        subprocess.run([sys.executable, "-m", *lint], capture_output=True).stdout
        == b"All checks passed!\n"
    )

    imports = "".join(f"from only_{name} import {name}\n" for name in modules)
    report = "print([(TaskState.Name(s), STATE_TEXT[s], s in FINAL_STATES) for s in range(9)])"
    (tmp_path / "main.py").write_text(f"from a2a.types import TaskState\n{imports}{report}")
    states = [(new, old, new in vocabulary.FINAL_STATES) for old, new in vocabulary.STATES.items()]
    assert on_new_sdk(tmp_path) == f"{states}\n"
