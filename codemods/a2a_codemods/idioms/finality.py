"""An event's `final` flag, which is now told from its state."""

import libcst as cst

from a2a_codemods.analysis.syntax import is_name, text_of
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job


def note_if_auth_is_asked(file: File, read: cst.CSTNode) -> None:
    """Mark a read of `final` in a project whose tasks may stop to ask for authentication."""
    if file.job.derive(_asks_for_auth):
        file.differs(read, "an `auth-required` update never counts as final now")


def _asks_for_auth(job: Job) -> bool:
    names = (node.attr for node in job.facts.everywhere(cst.Attribute))
    return any(is_name(name, "auth_required", "requires_auth") for name in names) or any(
        text_of(text) == "auth-required" for text in job.facts.everywhere(cst.SimpleString)
    )
