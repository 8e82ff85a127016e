import re

import libcst as cst

from a2a_codemods.analysis.syntax import find, is_name, path_of, text_of, walk
from a2a_codemods.analysis.uses import Use, is_written, use_of
from a2a_codemods.analysis.values import Json, pick
from a2a_codemods.idioms.enums import enum_member, int_enum
from a2a_codemods.idioms.fields import has_field
from a2a_codemods.idioms.finality import final_states
from a2a_codemods.idioms.json_patterns import JsonPattern, UnsupportedPattern
from a2a_codemods.rewrite import layout
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.rules.structs import changed_origins
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import OLD

RULE = Rule(
    id="patterns",
    reason="""
        A `case` on a part's class, a response's class or a state's text can no longer match.
        The class becomes a guard, and the text a member.
    """,
    before="""
        from a2a.types import Part, TextPart

        def show(part: Part) -> None:
            match part.root:
                case TextPart(text=words):
                    print(words)
    """,
    after="""
        from a2a.types import Part

        def show(part: Part) -> None:
            match part:
                case Part(text=words) if part.HasField("text"):
                    print(words)
    """,
)

# Where a name is no read of a variable.
_LABELS = ("attr", "keyword", "key", "name")


class _Case:
    """One `case` being rewritten: its pattern, and the guards and statements that it gains."""

    def __init__(self, file: File, node: cst.MatchCase) -> None:
        self.file = file
        self.body = node.body
        self.guards: list[str] = []
        # What each captured variable must be given to have the value that it had in 0.3.
        self.converted: dict[str, str] = {}
        names = find(node.guard, cst.Name) if node.guard else ()
        self.rebound = {
            name.value
            for name in names
            if is_written(file.facts, name) or isinstance(file.index.parent(name), cst.Param)
        }
        self.captures = 0

    def pattern(self, node: cst.MatchPattern, subject: str | None) -> str:
        """`subject` spells the value that the pattern is tried on, if anything does."""
        file = self.file
        match node:
            case cst.MatchAs(pattern=cst.MatchPattern() as inner, name=cst.Name(value=name)):
                return f"{self.pattern(inner, name)} as {name}"
            case cst.MatchOr():
                return self._either(node, subject)
            case cst.MatchValue():
                enum = int_enum(file.facts.type_of(node))
                return (enum and enum_member(file, enum, text_of(node.value))) or file.code(
                    node.value
                )
            case cst.MatchList() | cst.MatchTuple():
                items = [
                    self.pattern(item.value, None)
                    if isinstance(item, cst.MatchSequenceElement)
                    else file.raw(item).rstrip(", ")
                    for item in node.patterns
                ]
                return (
                    f"[{', '.join(items)}]"
                    if isinstance(node, cst.MatchList)
                    else f"({', '.join(items)}{',' * (len(items) == 1)})"
                )
            case cst.MatchClass() if OLD[model := file.facts.symbol(node.cls)].kind == "model":
                return self._model(node, model, subject)
            case cst.MatchMapping() if _concerns_sdk(file, node):
                items = [
                    f"{file.code(e.key)}: {self.pattern(e.pattern, None)}" for e in node.elements
                ]
                rest = [f"**{node.rest.value}"] if node.rest else []
                return f"{{{', '.join(items + rest)}}}"
            case cst.MatchClass() if _concerns_sdk(file, node):
                items = [self.pattern(item.value, None) for item in node.patterns]
                items += [f"{k.key.value}={self.pattern(k.pattern, None)}" for k in node.kwds]
                return f"{file.code(node.cls)}({', '.join(items)})"
        return file.raw(file.with_children_rewritten(node))

    def _either(self, node: cst.MatchOr, subject: str | None) -> str:
        """Guards and conversions serve all alternatives, so these must not differ in two ways."""
        outer = self.guards
        options, tests, conversions = [], [], []
        for option in node.patterns:
            self.guards, before = [], self.converted
            self.converted = dict(before)
            options.append(self.pattern(option.pattern, subject))
            tests.append(" and ".join(self.guards))
            conversions.append(self.converted)
            self.converted = before
        options, tests = [*dict.fromkeys(options)], [*dict.fromkeys(tests)]
        differs_twice = len(options) > 1 and len(tests) > 1
        if any(each != conversions[0] for each in conversions) or (
            any(tests) and (differs_twice or not subject)
        ):
            raise UnsupportedPattern
        self.converted = conversions[0]
        self.guards = outer + [_any_of(tests)] * all(tests)
        return " | ".join(options)

    def _model(self, node: cst.MatchClass, model: str, subject: str | None) -> str:
        file = self.file
        if node.patterns:
            raise UnsupportedPattern
        if model in changes.REPLIES or (model in ("Part", "SecurityScheme") and node.kwds):
            inner = [k.pattern for k in node.kwds if k.key.value in ("root", "result", "error")]
            if len(inner) != len(node.kwds):
                raise UnsupportedPattern
            if model in changes.SUCCESSES or model == changes.FAILURE:
                classes = ["A2AError"] if model == changes.FAILURE else changes.held_by(model)
                any_of = " | ".join(f"{file.sdk(name)}()" for name in classes)
                if not inner or (isinstance(inner[0], cst.MatchAs) and not inner[0].pattern):
                    name = inner[0].name if inner and isinstance(inner[0], cst.MatchAs) else None
                    whole = f"({any_of})" if len(classes) > 1 else any_of
                    return f"{whole} as {name.value}" if name else any_of
            return self.pattern(inner[0], subject) if inner else "_"
        capture = ""
        if not subject and self._needs_subject(node, model):
            self.captures += 1
            noun = changes.snake_case(changes.successor(model) or model).split("_")[-1]
            subject = file.names.unused(f"the_{noun}{self.captures if self.captures > 1 else ''}")
            capture = f" as {subject}"
        successor = changes.successor(model)
        if not successor or model in changes.ENVELOPES:
            raise UnsupportedPattern
        if member := changes.SCHEME_FIELDS.get(model):
            self.guards.append(has_field(file, subject or "", member))
            details = ", ".join(self._fields(node, model, f"{subject}.{member}"))
            fields = [f"{member}={file.sdk(changes.field_holder(model))}({details})"] * bool(
                details
            )
        else:
            fields = self._fields(node, model, subject or "")
        aliases = [name for name, value in self.converted.items() if value == subject]
        if aliases and not capture and isinstance(file.index.parent(node), cst.MatchCase):
            del self.converted[aliases[0]]
            capture = f" as {aliases[0]}"
        return f"{file.renamed(node.cls, successor)}({', '.join(fields)}){capture}"

    def _needs_subject(self, node: cst.MatchClass, model: str) -> bool:
        keys = {keyword.key.value for keyword in node.kwds}
        fields = [OLD[model].fields[key] for key in keys if key in OLD[model].fields]
        return (
            model in changes.PART_CONTENT
            or model in changes.SCHEMES
            or "final" in keys
            or any(field.optional for field in fields)
        )

    def _fields(self, node: cst.MatchClass, model: str, subject: str) -> list[str]:
        """The keyword patterns of the 1.x class. What they cannot say becomes a guard."""
        patterns = {keyword.key.value: keyword.pattern for keyword in node.kwds}
        inner = patterns.pop("file", None)
        if isinstance(inner, cst.MatchAs):
            self._after(inner.name.value if inner.name else None, subject)
            inner = inner.pattern
        if isinstance(inner, cst.MatchClass):
            fields = self._fields(inner, self.file.facts.symbol(inner.cls), subject)
        elif inner:
            raise UnsupportedPattern
        else:
            fields = []
            if tests := [
                has_field(self.file, subject, f) for f in changes.PART_CONTENT.get(model, ())
            ]:
                self.guards.append(_any_of(tests))
        tag = "type" if model in changes.SCHEMES else "kind"
        if kind := _variable(patterns.pop(tag, None)):
            self._after(kind, self.file.text(str(OLD[model].fields[tag].default)))
        if is_final := _variable(patterns.get("final")):
            del patterns["final"]
            self._after(is_final, f"{subject}.status.state in {final_states(self.file, node)}")
        if timestamp := _variable(patterns.get("timestamp")):
            del patterns["timestamp"]
            self._after(timestamp, f"{self.file.support('timestamp_text')}({subject})")
        if isinstance(final := patterns.get("final"), cst.MatchSingleton):
            del patterns["final"]
            operator = "in" if is_name(final.value, "True") else "not in"
            self.guards.append(f"{subject}.status.state {operator} {final_states(self.file, node)}")
        matched = (self._field(model, key, pattern, subject) for key, pattern in patterns.items())
        return fields + [field for field in matched if field]

    def _field(self, model: str, key: str, pattern: cst.MatchPattern, subject: str) -> str | None:
        file, variable = self.file, _variable(pattern)
        old, new = OLD[model].fields.get(key), changes.new_field(model, key)
        is_struct = old is not None and old.bare_type == changes.STRUCT_TYPE
        if not old or not new or key == "timestamp":
            raise UnsupportedPattern
        name = changes.new_field_name(model, key)
        is_set = has_field(file, subject, name) if new.presence else f"{subject}.{name}"
        if isinstance(pattern, cst.MatchSingleton) and is_name(pattern.value, "None"):
            self.guards.append(f"not {is_set}")
            return None
        if is_struct and not variable:
            if not subject:
                raise UnsupportedPattern
            if old.optional:
                self.guards.append(is_set)
            self._struct(pattern, f"{subject}.{name}", key)
            return None
        if variable:
            value = self._as_dict(variable, variable, key) if is_struct else variable
            if key == "bytes":
                value = f"{file.member('base64', 'b64encode')}({value}).decode()"
            if old.optional and (new.presence or not self._is_only_tested(variable)):
                value = f"{value} if {is_set} else None" if new.presence else f"{value} or None"
            self._after(variable, value)
        elif old.optional and isinstance(pattern, cst.MatchClass | cst.MatchSequence):
            self.guards.append(is_set)
        return f"{name}={self.pattern(pattern, f'{subject}.{name}' if subject else None)}"

    def _struct(self, pattern: cst.MatchPattern, struct: str, key: str) -> None:
        whole = held = f"{self.file.support('plain')}({struct})"
        json = JsonPattern(self.file, whole)
        tests = " and ".join(json.tests(pattern))
        if tests.count(whole) > 2:
            held = self.file.names.unused(re.sub(r"\W+", "_", struct.removeprefix("the_")))
            before, _, after = tests.partition(whole)
            tests = f"{before}({held} := {whole}){after.replace(whole, held)}"
        self.guards += [tests] * bool(tests)
        for captured, spelling in json.captures.items():
            source = self._as_dict(captured, struct, key)
            self._after(captured, spelling(held if source == whole else source))

    def _is_only_tested(self, variable: str) -> bool:
        """Whether None and an empty value come to the same, wherever a variable is read."""
        index = self.file.index
        names = index.find(index.scope(self.body), cst.Name)
        reads = (n for n in names if n.value == variable and index.field(n) not in _LABELS)
        return all(use_of(self.file.facts, read) in (Use.TESTED, Use.DEFAULTED) for read in reads)

    def _as_dict(self, variable: str, struct: str, key: str) -> str:
        facts = self.file.facts
        reads = (name for name in find(self.body, cst.Name) if name.value == variable)
        origins = {value.origin for read in reads for value in pick(facts.type_of(read), Json)}
        if origins.isdisjoint(self.file.job.derive(changed_origins)):
            return f"{self.file.support('plain')}({struct})"
        struct += ".struct_value" if key == "data" else ""
        return f"{self.file.support('editable')}({struct})"

    def _after(self, variable: str | None, value: str) -> None:
        """Give a captured variable the value that it had in 0.3."""
        if variable and value != variable:
            if variable in self.rebound:
                raise UnsupportedPattern
            self.converted[variable] = value


def _any_of(tests: list[str]) -> str:
    return tests[0] if len(tests) == 1 else f"({' or '.join(tests)})"


def _variable(pattern: cst.MatchPattern | None) -> str | None:
    """The name, if the pattern does nothing but capture."""
    match pattern:
        case cst.MatchAs(pattern=None, name=cst.Name(value=name)):
            return name
    return None


def _concerns_sdk(file: File, pattern: cst.MatchPattern) -> bool:
    return any(
        (isinstance(node, cst.MatchClass) and OLD[file.facts.symbol(node.cls)].kind == "model")
        or (
            isinstance(node, cst.MatchValue)
            and text_of(node.value)
            and int_enum(file.facts.type_of(node))
        )
        for node in walk(pattern)
    )


@RULE.on(cst.MatchCase)
def case(node: cst.MatchCase, file: File) -> cst.MatchCase | None:
    if not _concerns_sdk(file, node.pattern):
        return None
    subject = cst.ensure_type(file.index.parent(node), cst.Match).subject
    rewriting = _Case(file, node)
    try:
        pattern = rewriting.pattern(
            node.pattern, file.operand(subject) if path_of(subject) else None
        )
    except UnsupportedPattern:
        file.manual(node, "this pattern cannot match on 1.x; test the fields with HasField")
        return node.with_changes(body=file.rewritten(node.body))
    if pattern == file.raw(node.pattern) and not (rewriting.guards or rewriting.converted):
        return None
    own = [_own_guard(file, node.guard, rewriting)] if node.guard else []
    guard = " and ".join(rewriting.guards + own)
    header = f"match _:\n case {pattern}{f' if {guard}' if guard else ''}: pass"
    (parsed,) = cst.ensure_type(file.statement(header), cst.Match).cases
    prologue = [file.statement(f"{name} = {value}") for name, value in rewriting.converted.items()]
    body = _preceded(file.rewritten(node.body), prologue)
    return parsed.with_changes(body=body, leading_lines=node.leading_lines)


class _Substitution(cst.CSTTransformer):
    def __init__(self, values: dict[str, str]) -> None:
        self.values = values
        self.labels: set[cst.CSTNode | None] = set()

    def visit_Attribute(self, node: cst.Attribute) -> None:
        self.labels.add(node.attr)

    def visit_Arg(self, node: cst.Arg) -> None:
        self.labels.add(node.keyword)

    def leave_Name(self, original_node: cst.Name, updated_node: cst.Name) -> cst.BaseExpression:
        if original_node in self.labels or original_node.value not in self.values:
            return updated_node
        code = self.values[original_node.value]
        value = cst.parse_expression(code)
        return value if layout.is_atom(value) else cst.parse_expression(f"({code})")


def _own_guard(file: File, guard: cst.BaseExpression, rewriting: _Case) -> str:
    """A guard runs before the body converts what was captured, so it converts for itself."""
    test = cst.parse_expression(f"({file.code(guard)})").visit(_Substitution(rewriting.converted))
    assert isinstance(test, cst.BaseExpression)
    code = file.raw(test.with_changes(lpar=test.lpar[1:], rpar=test.rpar[:-1]))
    conjunction = cst.BooleanOperation(test, cst.And(), test)
    is_loose = rewriting.guards and layout.needs_parentheses(test, conjunction, "right")
    return f"({code})" if is_loose or "\n" in code else code


def _preceded(body: cst.BaseSuite, prologue: list[cst.BaseStatement]) -> cst.BaseSuite:
    if prologue and isinstance(body, cst.SimpleStatementSuite):
        body = cst.IndentedBlock([cst.SimpleStatementLine(body.body)])
    return body.with_changes(body=[*prologue, *body.body])
