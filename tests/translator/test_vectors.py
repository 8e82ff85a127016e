"""The model-written cases in vectors/. Each maps JSON pointers into the output to values."""

import copy
import json
from pathlib import Path

import pytest

from a2a_translator import assert_equivalent, downgrade, upgrade

CASES = [
    json.loads(line)
    for file in sorted(Path(__file__).with_name("vectors").glob("*.jsonl"))
    for line in file.read_text(encoding="utf-8").splitlines()
]
MISSING = "(missing)"

pytestmark = [
    pytest.mark.filterwarnings("ignore::a2a_translator.LossWarning"),
    pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"]),
]


def translated(case, document):
    translate = upgrade if case["direction"] == "upgrade" else downgrade
    return translate(document, method=case.get("method"))


def at(document, pointer):
    """The value as JSON text, in which 3 and 3.0 differ."""
    for step in pointer.split("/")[1:]:
        if isinstance(document, list):
            document = {str(index): item for index, item in enumerate(document)}
        if not isinstance(document, dict) or step not in document:
            return MISSING
        document = document[step]
    return json.dumps(document, sort_keys=True)


def test_output(case):
    output = translated(case, case["input"])
    for pointer, value in case["expect"].items():
        assert at(output, pointer) == at(value, ""), pointer
    for pointer in case["absent"]:
        assert at(output, pointer) == MISSING, pointer
    for pointer in case.get("present", ()):
        assert at(output, pointer) != MISSING, pointer
    for pointer, value in case.get("not", {}).items():
        assert at(output, pointer) != at(value, ""), pointer


def test_text_gives_the_same_and_the_input_is_untouched(case):
    document = copy.deepcopy(case["input"])
    output = translated(case, document)
    assert document == case["input"]
    assert json.loads(translated(case, json.dumps(document, indent=1).encode())) == output


def test_translating_twice_changes_nothing(case):
    output = translated(case, case["input"])
    assert translated(case, output) == output


def test_the_output_is_equivalent_to_the_input(case):
    both_interfaces = case["name"] == "down-card-picks-0.3-interface"
    ignore = ["supportedInterfaces"] * both_interfaces
    output = translated(case, case["input"])
    assert_equivalent(output, case["input"], method=case.get("method"), ignore=ignore)
