"""The rules' own examples, and the reference page that shows them."""

import re
from pathlib import Path

import pytest

from a2a_codemods import Outcome
from a2a_codemods.catalogue import CATALOGUE, reference
from a2a_codemods.migration import Options
from a2a_codemods.project.run import plan

ROOT = Path(__file__).parents[2]
each_rule = pytest.mark.parametrize("rule", CATALOGUE, ids=lambda rule: rule.id)


def migrate(project, source, **options):
    path = project({"example.py": source}) / "example.py"
    return plan([path], Options(**options))[0]


@each_rule
def test_example(rule, project):
    change = migrate(project, rule.before)
    assert change.after == rule.after
    assert rule.id in {finding.rule for finding in change.findings}


@each_rule
def test_example_is_left_alone_once_migrated(rule, project):
    change = migrate(project, rule.after)
    assert change.after == rule.after
    assert Outcome.REWRITTEN not in {finding.outcome for finding in change.findings}


@each_rule
def test_an_ignored_rule_reports_nothing(rule, project):
    change = migrate(project, rule.before, ignore=frozenset({rule.id}))
    assert change.error is None
    assert rule.id == "imports" or rule.id not in {finding.rule for finding in change.findings}


def test_the_reference_is_current():
    assert (ROOT / "docs" / "codemod-rules.md").read_text() == reference() + "\n"


def test_the_manual_s_example_runs():
    (example,) = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs" / "codemods.md").read_text(), re.S
    )
    namespace = {}
    exec(example, namespace)
    assert namespace["migrated"].support_code == ""
