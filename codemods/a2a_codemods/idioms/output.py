"""What a program prints or writes as JSON."""

from collections import defaultdict

import libcst as cst

from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.syntax import keyed_values
from a2a_codemods.analysis.uses import compared_with, is_logged, is_serialized, is_shown, outermost
from a2a_codemods.analysis.values import Box, Class, Function, boxes, has, pick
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
        entry = outermost(facts, value)
        key = next((key for key, held in keyed_values(display).items() if held is entry), None)
        read = facts.read_back.get(box, set())
        is_read = not read.isdisjoint({key, None}) if key else bool(read)
        return not (is_read or box in file.job.derive(printed_boxes) or _is_reused(file, box))
    whole = file.index.climb(display, cst.Dict, cst.DictElement, cst.List, cst.Element)
    slot = facts.slots.get(whole)
    return is_serialized(facts, whole) or bool(slot and changes.STRUCT_TYPE in slot.type)


def _is_reused(file: File, box: Box) -> bool:
    """Whether a dict is spread into the project's own code, or compared with one of members."""
    facts = file.facts
    for use in file.job.derive(_dict_uses).get(box, ()):
        call = file.index.call_taking(use)
        if call and cst.ensure_type(file.index.parent(use), cst.Arg).star:
            if has(facts.type_of(call.func), Function, Class):
                return True
        elif other := compared_with(facts, use):
            tables = boxes(facts.contents(facts.type_of(other)), "dict")
            values = (value for table in tables for value in keyed_values(table.origin).values())
            if any(constant_value(file, value) for value in values):
                return True
    return False


def _dict_uses(job: Job) -> dict[Box, list[cst.CSTNode]]:
    found = defaultdict(list)
    for node, type_ in job.typed():
        for box in boxes(job.facts.contents(type_), "dict") if has(type_, Box) else ():
            found[box].append(node)
    return found


def printed_boxes(job: Job) -> set[Box]:
    facts = job.facts
    return {
        box
        for node, type_ in job.typed()
        if has(type_, Box) and is_printed(facts, node) and not boxes(type_, "json")
        for box in pick(facts.contents(type_), Box)
    }
