"""A struct matches no pattern, so what a pattern asks of metadata or data becomes tests."""

from collections.abc import Callable

import libcst as cst

from a2a_codemods.rewrite.file import File

_JSON_CLASSES = {"str", "int", "float", "bool", "list", "dict"}


class UnsupportedPattern(Exception):
    pass


class JsonPattern:
    def __init__(self, file: File, whole: str) -> None:
        self.file = file
        self.whole = whole
        # How to spell each captured variable's value, given a spelling of the whole dict.
        self.captures: dict[str, Callable[[str], str]] = {}

    def tests(self, pattern: cst.MatchPattern, path: str = "") -> list[str]:
        """All that must hold of the value at `path`, in an order in which none can raise."""
        file, value = self.file, self.whole + path
        match pattern:
            case cst.MatchAs(pattern=inner, name=name):
                self._capture(name, path)
                return self.tests(inner, path) if inner else []
            case cst.MatchOr():
                constants = [self._constant(option.pattern) for option in pattern.patterns]
                if all(constants):
                    return [f"{value} in ({', '.join(constants)})"]
                before = dict(self.captures)
                options = [self.tests(option.pattern, path) for option in pattern.patterns]
                if self.captures != before or not all(options):
                    raise UnsupportedPattern
                return [f"({' or '.join(' and '.join(option) for option in options)})"]
            case cst.MatchMapping():
                return [f"isinstance({value}, dict)"] * bool(path) + self._entries(pattern, path)
            case cst.MatchList() | cst.MatchTuple():
                return [f"isinstance({value}, list)", *self._items(pattern, path)]
            case cst.MatchValue() if constant := self._constant(pattern):
                return [f"{value} == {constant}"]
            case cst.MatchSingleton():
                return [f"{value} is {pattern.value.value}"]
            case cst.MatchClass(kwds=[]) if file.facts.external(pattern.cls) in _JSON_CLASSES:
                if file.facts.external(pattern.cls) == "float":
                    file.differs(pattern, "a float such as 2.0 now comes back as 2, and fails this")
                inner_tests = (test for p in pattern.patterns for test in self.tests(p.value, path))
                return [f"isinstance({value}, {file.raw(pattern.cls)})", *inner_tests]
        raise UnsupportedPattern

    def _constant(self, pattern: cst.MatchPattern) -> str:
        if not isinstance(pattern, cst.MatchValue) or self.file.facts.classes(pattern.value):
            return ""
        return self.file.raw(pattern.value)

    def _entries(self, pattern: cst.MatchMapping, path: str) -> list[str]:
        tests, keys = [], [self.file.raw(entry.key) for entry in pattern.elements]
        for key, entry in zip(keys, pattern.elements, strict=True):
            if isinstance(entry.pattern, cst.MatchAs | cst.MatchSingleton | cst.MatchOr):
                tests.append(f"{key} in {self.whole}{path}")
                tests += self.tests(entry.pattern, f"{path}[{key}]")
            else:
                # The None of a missing key fails these patterns by itself.
                tests += self.tests(entry.pattern, f"{path}.get({key})")
        if pattern.rest:
            k, v = self.file.names.unused("k"), self.file.names.unused("v")
            taken = f" if {k} not in [{', '.join(keys)}]" * bool(keys)
            self.captures[pattern.rest.value] = lambda whole: (
                f"{{{k}: {v} for {k}, {v} in {whole}{path}.items(){taken}}}"
            )
        return tests

    def _items(self, pattern: cst.MatchList | cst.MatchTuple, path: str) -> list[str]:
        tests, count, is_open = [], len(pattern.patterns), False
        for position, item in enumerate(pattern.patterns):
            if isinstance(item, cst.MatchStar):
                is_open = True
                self._capture(item.name, f"{path}[{position or ''}:{position + 1 - count or ''}]")
            else:
                tests += self.tests(item.value, f"{path}[{position - count * is_open}]")
        size = f">= {count - 1}" if is_open else f"== {count}"
        return [f"len({self.whole}{path}) {size}", *tests]

    def _capture(self, name: cst.Name | None, path: str) -> None:
        if name:
            self.captures[name.value] = lambda whole: whole + path
