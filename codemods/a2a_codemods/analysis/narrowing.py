"""What a condition tells about the variables and attribute paths in it."""

from collections.abc import Iterable

import libcst as cst

from a2a_codemods.analysis.annotations import Annotations
from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.syntax import alternatives, is_name, items_of, path_of, text_of
from a2a_codemods.analysis.values import (
    FOREIGN,
    NONE,
    NOT_JSON,
    UNKNOWN,
    Box,
    Instance,
    Json,
    Plain,
    Sdk,
    Text,
    Type,
    Value,
    Wire,
    pick,
    union,
)
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import OLD

# The types of local variables, and of paths such as `part.root` that a test has narrowed.
Environment = dict[str, Type]
Branches = tuple[Environment, Environment]
# Added to a path, the key that says that a test has settled its class.
TESTED = ".<tested>"
# The same, to say that it may have been set to None since it was narrowed.
DOUBTED = ".<doubted>"


def merge(environments: Iterable[Environment | None]) -> Environment | None:
    """Where branches meet. None stands for a branch that never gets there."""
    reached = [environment for environment in environments if environment is not None]
    if len(reached) <= 1:
        return reached[0] if reached else None
    merged = dict(reached[0])
    for other in reached[1:]:
        for key in [key for key in merged if key not in other and not _outlasts_branch(key)]:
            del merged[key]
        for key, type_ in other.items():
            if key in merged:
                merged[key] = type_ if merged[key] is type_ else merged[key] | type_
            elif _outlasts_branch(key):
                merged[key] = type_
    return merged


def _outlasts_branch(key: str) -> bool:
    return key.isidentifier() or key.endswith(DOUBTED)


class Narrowing:
    """Splits an already evaluated condition into what holds if it is true, and if it is false."""

    def __init__(self, facts: Facts, annotations: Annotations) -> None:
        self.facts = facts
        self.annotations = annotations

    def split(self, test: cst.BaseExpression) -> Branches:
        match test:
            case cst.UnaryOperation(operator=cst.Not(), expression=inner):
                when_true, when_false = self.split(inner)
                return when_false, when_true
            case cst.BooleanOperation(operator=cst.And()):
                left, right = self.split(test.left), self.split(test.right)
                return left[0] | right[0], _either(left[1], right[1])
            case cst.BooleanOperation():
                left, right = self.split(test.left), self.split(test.right)
                return _either(left[0], right[0]), left[1] | right[1]
            case cst.Comparison(comparisons=[target]):
                return self._comparison(test.left, target)
            case cst.Call(args=[subject, classes]) if self.facts.calls(test, "isinstance"):
                return self.by_class(subject.value, classes.value)
            case cst.Call(args=[subject, name]) if self.facts.calls(test, "hasattr"):
                # A computed name may be any that the value has.
                if text := text_of(name.value):
                    return self._by_attribute(subject.value, text)
        return self._at(test, self.facts.type_of(test) - NONE), {}

    def by_class(self, subject: cst.BaseExpression, classes: cst.BaseExpression) -> Branches:
        known = self.facts.type_of(subject)
        kept, others = self.instances(known, classes)
        return self._settled(subject, kept), self._at(subject, others)

    def instances(self, known: Type, classes: cst.BaseExpression) -> tuple[Type, Type]:
        """The alternatives that are instances of these classes, and those that are not."""
        wanted = union(
            self.annotations.instance_of(value, member)
            for member in alternatives(classes)
            for value in self.facts.type_of(member)
        )
        if not wanted:
            return known, known
        kept = frozenset(v for v in known if any(_is_instance(v, kind) for kind in wanted))
        absent = {kind for kind in wanted if not any(_is_instance(v, kind) for v in kept)}
        # Nothing is ruled out by a class from another library, whose subclasses are unknown.
        certain: list[Value] = [] if wanted >= FOREIGN else [*pick(kept, Sdk)]
        certain += [box for box in pick(kept, Box) if box.kind != "parsed"]
        certain += wanted & NOT_JSON
        return kept | absent, known.difference(certain)

    def _comparison(self, left: cst.BaseExpression, target: cst.ComparisonTarget) -> Branches:
        right = target.comparator
        texts = {text_of(item) for item in items_of(right) or [right]}
        if is_name(right, "None"):
            branches: Branches = {}, self._at(left, self.facts.type_of(left) - NONE)
        elif isinstance(left, cst.Attribute) and left.attr.value in ("kind", "type"):
            branches = self._by_tag(left.value, left.attr.value, texts)
        else:
            return {}, {}
        negated = isinstance(target.operator, cst.IsNot | cst.NotEqual | cst.NotIn)
        return (branches[1], branches[0]) if negated else branches

    def _by_tag(self, subject: cst.BaseExpression, tag: str, texts: set[str | None]) -> Branches:
        known = self.facts.type_of(subject)
        tags = {v: OLD[v.name].fields[tag] for v in pick(known, Sdk) if tag in OLD[v.name].fields}
        if None in texts:
            return {}, {}
        matching = {value for value, field in tags.items() if field.default in texts}
        others = set(tags) - matching
        return self._at(subject, known - others), self._at(subject, known - matching)

    def _settled(self, node: cst.BaseExpression, type_: Type) -> Environment:
        narrowed = self._at(node, type_)
        return narrowed | {path + TESTED: type_ for path in narrowed}

    def _by_attribute(self, subject: cst.BaseExpression, name: str) -> Branches:
        known = self.facts.type_of(subject)
        if name in changes.MODEL_METHODS:
            models = (value for value in pick(known, Sdk) if OLD[value.name].kind == "model")
            return self._at(subject, known - NONE), self._at(subject, known.difference(models))
        values = [value for value in pick(known, Sdk) if value.name != "Part" or name == "root"]
        if OLD.having(name, changes.CLIENT_ERRORS):
            # The base class stands for its subclasses, of which only some have the attribute.
            values = [value for value in values if value.name != "A2AClientError"]
        having = {
            value for value in values if OLD.having(name, [value.name]) or OLD[value.name].members
        }
        lacking = set(values) - having
        return self._at(subject, known - lacking - NONE), self._at(subject, known - having)

    def _at(self, node: cst.BaseExpression, type_: Type) -> Environment:
        path = path_of(node.target if isinstance(node, cst.NamedExpr) else node)
        # A branch that seems unreachable is still migrated, so it keeps what was known.
        return {path: type_} if path and type_ else {}


def _either(one: Environment, other: Environment) -> Environment:
    return {key: one[key] | other.get(key, UNKNOWN) for key in one if key in other}


def _is_instance(value: Value, kind: Value) -> bool:
    match value, kind:
        case Sdk(name), Sdk(wanted):
            return wanted in (name, *OLD[name].bases) or {name, wanted} <= changes.SUCCESSES
        case Box(), Box():
            return value.kind in (kind.kind, "parsed", {"list": "repeated"}.get(kind.kind))
        case Json() | Wire(), Box():
            return True
        case Text(), Plain("str"):
            return True
        case Sdk() | Instance(), Plain("foreign"):
            return True
    return value == kind
