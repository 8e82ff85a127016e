import libcst as cst

from a2a_codemods.analysis.fields import field_access
from a2a_codemods.analysis.origins import assigned_value
from a2a_codemods.analysis.syntax import argument, is_name, method_name
from a2a_codemods.analysis.uses import is_written
from a2a_codemods.idioms.calls import as_constructor, call_arguments, construct
from a2a_codemods.idioms.fields import assigned_field
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.sdk import changes

RULE = Rule(
    id="parts",
    reason="""
        `TextPart`, `DataPart`, `FilePart` and the two file classes are gone, and so is the `.root`
        wrapper. One flat `Part` has all their fields.
    """,
    before="""
        from a2a.types import DataPart, FilePart, FileWithUri, Part, TextPart

        parts = [
            Part(root=TextPart(text="see attached")),
            Part(root=DataPart(data={"pages": 3})),
            Part(root=FilePart(file=FileWithUri(uri="https://x.test/a.pdf", name="a.pdf"))),
        ]
        print(parts[0].root.text)
    """,
    after="""
        from a2a.helpers import new_data_part
        from a2a.types import Part

        parts = [
            Part(text="see attached"),
            new_data_part({"pages": 3}),
            Part(url="https://x.test/a.pdf", filename="a.pdf"),
        ]
        print(parts[0].text)
    """,
)


@RULE.on(cst.Call)
def constructor(node: cst.Call, file: File) -> str | None:
    model = file.facts.symbol(node.func)
    if model not in changes.PARTS:
        return None
    arguments = call_arguments(file, node)
    if model == "Part":
        if root := arguments["root"]:
            return file.code(root)
        # pydantic also took the inner part's fields directly.
        values = {name: value for name in arguments.names if (value := arguments[name])}
        inner = next((kind for kind, field in changes.PART_KINDS.items() if field in values), None)
        is_old = inner and (
            "kind" in values or "file" in values or isinstance(values.get("data"), cst.Dict)
        )
        return as_constructor(file, node, inner, values) if inner and is_old else None
    metadata = arguments["metadata"]
    if model == "DataPart" and (data := arguments["data"]):
        if not metadata:
            return file.call(file.sdk("new_data_part"), file.code(data))
        value_class = file.imported("google.protobuf.struct_pb2", "Value")
        arguments.put("data", file.call(value_class, struct_value=file.code(data)))
    if model == "FilePart" and (inner_file := arguments["file"]):
        code = file.code(inner_file)
        if not metadata:
            return code
        if file.facts.symbol(getattr(inner_file, "func", None)) in changes.FILES:
            flat = call_arguments(file, cst.ensure_type(inner_file, cst.Call))
            if not flat.has_spread:
                flat.put("metadata", file.code(metadata))
                return construct(file, file.facts.symbol(flat.call.func), flat)
        return file.call(file.support("copy_with"), code, metadata=file.code(metadata))
    return construct(file, model, arguments)


@RULE.on(cst.Call)
def mapped(node: cst.Call, file: File) -> str | None:
    """`map(Part, inner_parts)` has nothing left to wrap."""
    facts = file.facts
    if facts.symbol(argument(node, 0)) != "Part":
        return None
    if facts.calls(node, "map") and len(node.args) == 2:
        is_looped = file.index.field(node) == "iter"
        is_collected = facts.calls(file.index.call_taking(node), "list", "tuple")
        parts = file.code(node.args[1].value)
        return parts if is_looped or is_collected else f"iter({parts})"
    if method_name(node) == "map" or facts.calls(node, "itertools.starmap", "functools.partial"):
        file.manual(node, "`Part` no longer wraps another part; use the parts as they are")
    return None


@RULE.on(cst.GeneratorExp, cst.ListComp)
def unwrapped_in_a_loop(node: cst.GeneratorExp | cst.ListComp, file: File) -> str | None:
    """`for inner in (part.root for part in parts)` can go over the parts themselves."""
    loop, item = node.for_in, file.rewritten(node.elt)
    is_plain = not (loop.ifs or loop.inner_for_in or loop.asynchronous)
    is_idle = item is not node.elt and item.deep_equals(loop.target)
    if not is_plain or not is_idle:
        return None
    if isinstance(node, cst.GeneratorExp):
        return file.code(loop.iter) if file.index.field(node) == "iter" else None
    if isinstance(loop.iter, cst.Tuple | cst.List) and (code := file.code(loop.iter))[0] in "([":
        return f"[{code[1:-1]}]"
    homes = (file.facts.scopes.get(outer) for outer in file.index.lineage(node))
    is_shadowed = any("list" in home.names and not home.is_class for home in homes if home)
    return None if is_shadowed else file.call("list", file.code(loop.iter))


@RULE.on(cst.Attribute)
def unwrap(node: cst.Attribute, file: File) -> str | None:
    access = field_access(file.facts, node)
    if access and access.is_of(changes.PARTS, "root", "file") and not is_written(file.facts, node):
        return file.code(node.value)
    return None


@RULE.on(cst.Assign)
def assign(node: cst.Assign, file: File) -> str | None:
    target = node.targets[0].target
    if (
        isinstance(target, cst.Name)
        and len(node.targets) == 1
        and is_name(file.rewritten(node.value), target.value)
        and not isinstance(node.value, cst.Name)
    ):
        # `part = part.root` has nothing left to do.
        return ""
    if not (assigned := assigned_field(file, node)) or not assigned[1].is_of(
        changes.PARTS, "root", "file"
    ):
        return None
    if is_name(node.value, "None"):
        return f"{file.operand(assigned[0].value)}.Clear()"
    part, value = file.operand(assigned[0].value), file.code(node.value)
    lines = [
        f"{name} = {file.imported('copy')}.deepcopy({name})"
        for name in _holders_of_old_value(file, node, assigned[0])
    ]
    if assigned[1].name == "file":
        return "\n".join([*lines, file.call(file.support("set_file"), part, value)])
    return "\n".join([*lines, f"{part}.CopyFrom({value})"])


def _holders_of_old_value(file: File, node: cst.Assign, target: cst.Attribute) -> list[str]:
    """The variables that were read from here, are used afterwards, and are now the part itself."""
    index, lineage = file.index, list(file.index.lineage(node))
    alike = map(index.parent, index.named(lineage[-1], target.attr.value))
    values = (other for other in alike if index.field(other) == "value")
    if not any(type(index.parent(value)) in (cst.Assign, cst.AnnAssign) for value in values):
        return []
    names = index.find(index.scope(node), cst.Name)
    later = (name for name in names if index.order(name) > index.end(node))
    reads = (n for n in later if index.field(n) not in ("attr", "keyword", "target"))
    found = []
    for read in reads:
        value = assigned_value(file.facts, read)
        is_earlier = index.order(value) < index.order(node) and value.deep_equals(target)
        is_put_back = is_name(node.value, read.value)
        if is_earlier and not is_put_back and index.parent(index.statement(value)) in lineage:
            found.append(read.value)
    return list(dict.fromkeys(found))
