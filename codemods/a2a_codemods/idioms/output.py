"""What a program prints or writes as JSON."""

import libcst as cst

from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.uses import is_logged, is_serialized, is_shown
from a2a_codemods.analysis.values import Box, boxes, has, pick
from a2a_codemods.idioms.enums import constant_value
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job
from a2a_codemods.sdk import changes


def is_printed(facts: Facts, node: cst.CSTNode) -> bool:
    """Whether the value is turned into text, other than for a log."""
    return is_shown(facts, node) and not is_logged(facts, node)


def is_stored_as_text(file: File, display: cst.CSTNode, value: cst.BaseExpression) -> bool:
    """Whether a dict is made only to be handed on. One that is read again holds its enums."""
    facts, box = file.facts, Box("dict", display)
    if not constant_value(file, value):
        return box not in facts.read_back and box not in file.job.derive(printed_boxes)
    whole = file.index.climb(display, cst.Dict, cst.DictElement, cst.List, cst.Element)
    slot = facts.slots.get(whole)
    return is_serialized(facts, whole) or bool(slot and changes.STRUCT_TYPE in slot.type)


def printed_boxes(job: Job) -> set[Box]:
    facts = job.facts
    return {
        box
        for node, type_ in job.typed()
        if has(type_, Box) and is_printed(facts, node) and not boxes(type_, "json")
        for box in pick(facts.contents(type_), Box)
    }
