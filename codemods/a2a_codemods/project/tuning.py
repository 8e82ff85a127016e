"""Settings for a process that does nothing but run the codemod."""

import abc
import sys
from collections.abc import Iterator
from typing import Any

import libcst as cst


class _NodeClass(abc.ABCMeta):
    """No class is registered as a node without inheriting from one, so this check is enough."""

    __instancecheck__ = type.__instancecheck__


def tune_process() -> None:
    # Long chains of calls or operators make deep trees.
    sys.setrecursionlimit(10_000)
    # libcst hashes, compares and classifies nodes in Python, which takes a tenth of a run.
    # The built-in methods give the same answers.
    for node_class in _with_subclasses(cst.CSTNode):
        node_class.__hash__ = object.__hash__
        node_class.__eq__ = object.__eq__
        node_class.__class__ = _NodeClass


def _with_subclasses(cls: Any) -> Iterator[Any]:
    yield cls
    for subclass in cls.__subclasses__():
        yield from _with_subclasses(subclass)
