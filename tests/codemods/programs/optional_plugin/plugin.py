"""A2A output for a report tool; the SDK is an optional extra."""

from __future__ import annotations

from typing import TYPE_CHECKING

try:
    from a2a.utils.artifact import new_data_artifact, new_text_artifact

    HAVE_A2A = True
except ImportError:
    HAVE_A2A = False

if TYPE_CHECKING:
    from a2a.types import Artifact, Message, TextPart


def publish(title: str, body: str | dict) -> Artifact:
    if isinstance(body, dict):
        return new_data_artifact(title, body, "machine readable")
    return new_text_artifact(title, body, "for people")


def cover_note(artifact: Artifact, thread: str) -> Message:
    from a2a.utils import new_agent_parts_message

    return new_agent_parts_message(artifact.parts, thread, "report-task")


def shout(part: TextPart) -> str:
    return part.text.upper()
