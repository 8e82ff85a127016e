"""Marking the requests that stay on 0.3."""

from pathlib import Path

import libcst as cst

from a2a_codemods.idioms.calls import survey_servers
from a2a_codemods.project.filter import is_test
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job


def _first_in_file(job: Job) -> dict[Path, cst.CSTNode]:
    return {}


def note_old_request(file: File, node: cst.CSTNode, advice: str) -> None:
    """Tests of an agent that still serves 0.3 go on working, so a file needs only one note."""
    job, path = file.job, file.module.scope.path
    if not (is_test(path) and job.serve_0_3 and job.derive(survey_servers).apps):
        file.manual(node, advice)
    elif job.derive(_first_in_file).setdefault(path, node) is node:
        file.differs(node, "tests in this file still speak 0.3, so they do not cover 1.0")
