"""The command: its modes, its reports, and the files that it meets."""

import codecs
import json
import os
import subprocess
import sys

import pytest

OLD = "from a2a.types import TextPart\n\npart = TextPart(text='é')\n"
NEW = "from a2a.types import Part\n\npart = Part(text='é')\n"
DIFFERS = (
    "from a2a.types import Role, GetTaskRequest\n\n"
    "def f(t: GetTaskRequest):\n    Role.user\n    print(t)\n"
)
MANUAL = "from a2a.client import A2AGrpcClient\n\nclient = A2AGrpcClient()\n"


@pytest.mark.parametrize(
    ("source", "options", "status", "is_written"),
    [
        (OLD, [], 0, True),
        (OLD, ["--check"], 1, False),
        (OLD, ["--diff"], 0, False),
        (NEW, ["--check"], 0, False),
        (DIFFERS, [], 0, True),
        (MANUAL, [], 1, True),
    ],
)
def test_exit_status(source, options, status, is_written, project, codemod):
    path = project({"a.py": source}) / "a.py"
    assert codemod(*options, ".").exit_code == status
    assert (path.read_text("utf-8") != source) == is_written


def test_manual_sites_fail_every_run_until_their_todos_go(project, codemod):
    project({"a.py": MANUAL})
    codemod(".")
    again = codemod(".")
    assert again.exit_code == 1
    assert "0 files changed: 0 rewritten, 0 behaviour differs, 2 manual" in again.output


def test_the_diff_applies(project, codemod):
    root = project({"a b.py": OLD.rstrip(), "c.py": DIFFERS.replace("(t)", "(Role.user)")})
    subprocess.run(["git", "apply"], input=codemod("--diff", ".").stdout_bytes, check=True)
    assert (root / "a b.py").read_text("utf-8") == NEW.rstrip()
    assert "def shown_role" in (root / "_a2a_support.py").read_text()


@pytest.mark.parametrize(
    ("edit", "is_named"), [(("def plain(", "def  plain( "), False), (("int(", "round("), True)]
)
def test_a_support_function_that_is_not_ours_is_named(edit, is_named, project, codemod):
    reader = "from a2a.types import DataPart\n\nprint(DataPart(data={'n': 1}).data['n'])\n"
    root = project({"first/a.py": reader})
    codemod("first")
    support = root / "first" / "_a2a_support.py"
    support.write_text(edited := support.read_text().replace(*edit))
    (root / "first" / "b.py").write_text(reader)
    assert (
        "`whole_numbers` is not as this version writes it" in codemod("first").output
    ) == is_named
    assert support.read_text() == edited


def test_the_summary_separates_the_outcomes(project, codemod):
    project({"a.py": OLD, "b.py": DIFFERS, "c.py": MANUAL})
    assert codemod(".").output.splitlines() == [
        "Rewritten",
        "  a.py: 1, 3",
        "  b.py: 4",
        "Behaviour differs",
        "  b.py:5: output GetTaskRequest now prints in another format",
        "Manual",
        "  c.py:1: imports 1.x has no a2a.client.A2AGrpcClient; replace its uses",
        "  c.py:4: names 1.x has no A2AGrpcClient",
        "3 files changed: 3 rewritten, 1 behaviour differs, 2 manual",
    ]


def test_a_dry_run_reports_the_lines_of_the_unchanged_file(project, codemod):
    project({"c.py": MANUAL})
    report = json.loads(codemod("--check", "--format", "json", ".").stdout)
    assert report["changed"] == ["c.py"]
    assert [(f["line"], f["outcome"]) for f in report["findings"]] == [(1, "manual"), (3, "manual")]


def test_sarif(project, codemod):
    project({"my agent.py": DIFFERS})
    (run,) = json.loads(codemod("--format", "sarif", ".").stdout)["runs"]
    result = run["results"][-1]
    assert (result["ruleId"], result["level"]) == ("output", "warning")
    assert result["ruleId"] in {rule["id"] for rule in run["tool"]["driver"]["rules"]}
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20agent.py"},
        "region": {"startLine": 5},
    }


def test_rule_selection(project, codemod):
    source = "from a2a.types import Role, TextPart\nx = Role.user, TextPart(text='a')\n"
    path = project({"a.py": source}) / "a.py"
    codemod("--select", "enums", ".")
    assert path.read_text() == source.replace(".user", ".ROLE_USER")
    codemod(".")
    assert (
        path.read_text() == "from a2a.types import Part, Role\nx = Role.ROLE_USER, Part(text='a')\n"
    )
    refused = codemod("--ignore", "enum", ".")
    assert refused.exit_code == 2
    assert "no rule 'enum'; choose from aliases," in refused.output


def test_ignored_files_and_environments_are_skipped(project, codemod):
    skipped = ["build/a.py", "pkg/gen_a.py", "env/lib/a.py", "node_modules/a.py"]
    taken = ["pkg/a.py", "pkg/gen_keep.py"]
    ignores = {".gitignore": "/build\ngen_*\n", "pkg/.gitignore": "!gen_keep.py\n"}
    root = project({**dict.fromkeys(skipped + taken, OLD), **ignores, "env/pyvenv.cfg": ""})
    (root / ".git").mkdir()
    codemod("pkg")
    codemod(".")
    assert [name for name in skipped + taken if (root / name).read_text("utf-8") == NEW] == taken


@pytest.mark.parametrize(
    "save",
    [
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: f"# coding: latin-1\n{text}".encode("latin-1"),
        lambda text: text.rstrip().encode(),
        lambda text: f"{text}type Alias[T] = list[T]\nprint(f'{{f'{{1}}'}}')\n".encode(),
        lambda text: f"{text}if part:\n\tpass\n\x0c\n".encode(),
    ],
    ids=["BOM", "CRLF", "latin-1", "no final newline", "3.12 syntax", "tabs"],
)
def test_a_file_keeps_its_form(save, project, codemod):
    path = project({"dossier é/a.py": save(OLD)}) / "dossier é/a.py"
    path.chmod(0o750)
    assert codemod(".").exit_code == 0
    assert path.read_bytes() == save(NEW)
    assert path.stat().st_mode & 0o777 == 0o750


def test_new_lines_follow_the_file(project, codemod):
    source = (
        "from a2a.types import *\n\ndef f(t: Task):\n\tprint(t)\n\treturn AgentCard(url=t.id)\n"
    )
    path = project({"a.py": source.replace("\n", "\r\n").encode()}) / "a.py"
    codemod(".")
    lines = path.read_bytes().splitlines(keepends=True)
    assert len(lines) > 7
    assert all(line.endswith(b"\r\n") and not line.startswith(b" ") for line in lines)


def test_a_bad_file_is_named_and_the_rest_goes_on(project, codemod):
    root = project({"a.py": OLD, "b.py": OLD + "def (:\n", "c.py": OLD.encode("latin-1")})
    result = codemod(".")
    assert result.exit_code == 2
    assert "b.py: not valid Python at line 4" in result.output
    assert "c.py: cannot be decoded" in result.output
    assert (root / "a.py").read_text("utf-8") == NEW


def test_a_named_link_stays_a_link(project, codemod):
    root = project({"real/a.py": OLD})
    (root / "link.py").symlink_to("real/a.py")
    codemod("link.py")
    assert (root / "link.py").is_symlink()
    assert (root / "real/a.py").read_text("utf-8") == NEW


def test_nothing_is_written_if_one_file_is_read_only(project, codemod, monkeypatch):
    root = project({"a.py": OLD, "b.py": OLD})
    # Modes do not stop root, as whom tests often run.
    monkeypatch.setattr(os, "access", lambda path, mode: not str(path).endswith("b.py"))
    result = codemod(".")
    assert result.exit_code == 2
    assert "b.py is read-only" in result.output
    assert (root / "a.py").read_text("utf-8") == OLD


def test_help_does_without_libcst():
    command = [sys.executable, "-X", "importtime", "-m", "a2a_codemods", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "Examples:" in done.stdout
    assert "libcst" not in done.stderr
