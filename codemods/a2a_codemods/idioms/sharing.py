"""Whether a variable that a message has copied must go on seeing what the message holds."""

from itertools import takewhile

import libcst as cst

from a2a_codemods.analysis.escapes import with_their_fields
from a2a_codemods.analysis.syntax import base_of, path_of
from a2a_codemods.analysis.uses import Use, compared_with, outermost, use_of
from a2a_codemods.analysis.values import sdk_names
from a2a_codemods.idioms.aliases import CONTAINERS, change_by_keeper, changes_to_copy
from a2a_codemods.idioms.fields import holds_repeated
from a2a_codemods.idioms.locations import is_copied
from a2a_codemods.idioms.mutations import Changes, in_place_changes, live_mentions
from a2a_codemods.rewrite.file import File
from a2a_codemods.sdk import changes

# How many calls deep an object is followed before it is taken to be kept.
_DEPTH = 3


def is_shared_later(file: File, variable: cst.Name, location: str | None, changed: Changes) -> bool:
    """Whether the variable, or its copy, is changed while the variable is still in use."""
    index, made = file.index, changed.through[file.index.scope(variable)]
    end = index.end(index.statement(variable))
    live = live_mentions(file, variable)
    if any(name in made or _is_told_by_identity(file, name) for name in live):
        return True
    if location and any(_is_piece_kept(file, name) for name in live):
        return True
    if location and any(_is_handed_out(file, name, changed) for name in live):
        return True
    if change_by_keeper(file, variable, live):
        return True
    # Putting the variable into yet another message is no reason to look at the copy.
    reads = [index.order(name) for name in live if name not in file.facts.slots]
    if not location or not reads:
        return False
    if any(changes_to_copy(file, variable)):
        return True
    container = location.partition("[")[0]
    paths = (_path_from(file, name) for name in made if end < index.order(name) < reads[-1])
    return any(path.startswith((f"{container}.", f"{container}[")) for path in paths)


def _is_handed_out(file: File, name: cst.Name, changed: Changes, depth: int = 0) -> bool:
    """Whether the object, or a piece of it, goes uncopied to where it may be changed."""
    facts, index = file.facts, file.index
    piece = index.climb(name, cst.Attribute, cst.Subscript)
    type_ = facts.type_of(piece)
    if holds_repeated(type_):
        classes = facts.classes(name) | sdk_names(facts.iterate(type_))
    else:
        classes = {*filter(changes.is_message, facts.classes(piece))}
    if use_of(facts, piece) not in (Use.PASSED_ON, Use.DEFAULTED) or is_copied(file, piece):
        return False
    whole = index.climb(outermost(facts, piece), *CONTAINERS)
    if whole in facts.slots or changed.classes.isdisjoint(with_their_fields(facts, classes)):
        return False
    parameter = facts.parameters.get(name)
    if not isinstance(parameter, cst.Param) or depth == _DEPTH:
        return True
    inside = index.named(index.scope(parameter), parameter.name.value)
    return any(
        _is_handed_out(file, each, changed, depth + 1)
        for each in inside
        if index.field(each) not in ("name", "attr", "keyword")
    )


def _is_piece_kept(file: File, name: cst.Name) -> bool:
    """Whether a list or a message inside the object gets a name by which it can be changed."""
    piece = file.index.climb(name, cst.Attribute, cst.Subscript)
    type_ = file.facts.type_of(piece)
    if not isinstance(piece, cst.BaseExpression) or base_of(piece) is not name:
        return False
    if piece is name or piece in file.facts.slots:
        return False
    if not holds_repeated(type_) and not any(map(changes.is_message, sdk_names(type_))):
        return False
    match file.index.parent(piece):
        case (
            cst.Assign(targets=[cst.AssignTarget(target=cst.Name() as alias)])
            | cst.For(target=cst.Name() as alias)
        ):
            made = file.job.derive(in_place_changes).through[file.index.scope(name)]
            return any(each.value == alias.value for each in made)
        case cst.Assign(value=value) | cst.Yield(value=value):
            return value is piece
    return False


def _is_told_by_identity(file: File, name: cst.Name) -> bool:
    parent, other = file.index.parent(name), compared_with(file.facts, name)
    test = parent.comparisons[0] if isinstance(parent, cst.Comparison) else parent
    is_identity = isinstance(getattr(test, "operator", None), cst.Is | cst.IsNot)
    return is_identity and bool(file.facts.classes(other))


def _path_from(file: File, name: cst.Name) -> str:
    """The longest path that starts with this name."""
    return list(takewhile(bool, (path_of(node) or "" for node in file.index.lineage(name))))[-1]
