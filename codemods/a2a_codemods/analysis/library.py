"""What builtins, the standard library and containers do with the values they are given."""

from collections.abc import Callable, Hashable

import libcst as cst

from a2a_codemods.analysis import wire
from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.records import column_names, record_fields
from a2a_codemods.analysis.syntax import (
    argument,
    keyed_values,
    method_name,
    name_arguments,
    receiver,
    text_of,
)
from a2a_codemods.analysis.values import (
    ATTRIBUTES,
    BOOL,
    COMMAND_CONTEXT,
    FLOAT,
    FOREIGN,
    FRACTION,
    ITEMS,
    KEYS,
    NONE,
    NOT_JSON,
    NOT_JSON_CLASSES,
    NUMBER,
    STR,
    UNKNOWN,
    Box,
    Function,
    Instance,
    Json,
    Method,
    Sdk,
    Text,
    Type,
    Value,
    Wire,
    boxes,
    has,
    only,
    pick,
    union,
)
from a2a_codemods.sdk.facts import OLD

PASS_THROUGH = {
    *(f"asyncio.{name}" for name in ("run", "wait_for", "create_task", "ensure_future", "shield")),
    *("contextlib.aclosing", "contextlib.closing", "copy.copy", "copy.deepcopy"),
    *("contextlib.nullcontext", "functools.cache", "asyncio.run_coroutine_threadsafe"),
}
COLLECTORS = {
    *("list", "tuple", "set", "frozenset", "sorted", "reversed", "iter", "aiter"),
    *("collections.deque", "itertools.islice", "asyncio.Queue", "queue.Queue"),
    *("itertools.cycle", "itertools.compress", "random.sample", "asyncio.LifoQueue"),
    *("asyncio.PriorityQueue", "queue.PriorityQueue", "queue.LifoQueue", "queue.SimpleQueue"),
}
# No row is likely to be wider than this.
WIDEST_ROW = 12
PICKERS = {"next", "anext", "min", "max", "random.choice", "heapq.heappop"}
SELF_FILLING = ("collections.Counter", "collections.defaultdict")
_DICTS = {
    *("dict", "collections.OrderedDict", "collections.ChainMap"),
    *("weakref.WeakKeyDictionary", "weakref.WeakValueDictionary"),
}
_NOT_JSON_MAKERS = {
    *("datetime.date.today", "datetime.date.fromisoformat", "uuid.uuid4", "uuid.uuid5"),
    *(f"datetime.datetime.{name}" for name in ("now", "utcnow", "fromisoformat", "strptime")),
    *NOT_JSON_CLASSES - {"bytes"},
}
_SCALARS = {
    **dict.fromkeys(_NOT_JSON_MAKERS, FOREIGN | NOT_JSON),
    **dict.fromkeys(["str", "repr", "format", "input", "os.getenv", "os.environ.get"], STR),
    **dict.fromkeys(["len", "int", "round"], NUMBER),
    **dict.fromkeys(["float", "statistics.fmean", "math.sqrt"], FLOAT),
    **dict.fromkeys(["bool", "isinstance", "hasattr", "any", "all", "callable"], BOOL),
}
# Nothing links a pickle to where it is loaded, so any load may give what any dump took.
_PICKLED = Box("list", "pickled")
_STRING_METHODS = {"format", "strip", "rstrip", "lstrip", "lower", "upper", "join", "replace"}


class Library:
    """`apply` calls a function value, such as a sort key, with arguments of the given types."""

    def __init__(self, facts: Facts, apply: Callable[[Type, list[Type]], Type]) -> None:
        self.facts = facts
        self.apply = apply

    def function(self, dotted: str, call: cst.Call) -> Type | None:
        """The result of a library function, or None if it is not one that is modelled."""
        facts = self.facts
        given = [
            facts.iterate(facts.type_of(arg.value)) if arg.star else facts.type_of(arg.value)
            for arg in call.args
            if not arg.keyword
        ]
        first, second, *_ = [*given, UNKNOWN, UNKNOWN]
        if dotted in ("heapq.nsmallest", "heapq.nlargest"):
            dotted, first = "sorted", second
        elif dotted in ("min", "max") and len(given) > 1:
            first, second = facts.box("list", call, union(given)), UNKNOWN
        if key := argument(call, None, "key"):
            self.apply(facts.type_of(key), [facts.iterate(first)])
        if dotted == "sum" and boxes(second, "list"):
            return facts.box("list", call, facts.iterate(facts.iterate(first) | second))
        if dotted in ("sum", "abs") or (dotted == "round" and len(call.args) > 1):
            numbers = facts.iterate(first) | first
            return FLOAT if numbers >= FLOAT or numbers >= FRACTION else NUMBER
        if dotted in ("os.getenv", "os.environ.get") and len(call.args) == 1:
            return STR | NONE
        if dotted in _SCALARS:
            return _SCALARS[dotted]
        if dotted in PASS_THROUGH:
            return first
        if dotted in COLLECTORS:
            return facts.box("list", call, facts.iterate(first))
        if dotted in PICKERS:
            return facts.iterate(first) | second | facts.type_of(argument(call, None, "default"))
        match dotted:
            case "enumerate":
                return self._tuples(call, [NUMBER, facts.iterate(first)])
            case "zip":
                return self._tuples(call, [facts.iterate(type_) for type_ in given])
            case "map":
                return facts.box("list", call, self.apply(first, [*map(facts.iterate, given[1:])]))
            case "itertools.starmap":
                rows = boxes(facts.iterate(second), "tuple")
                cells = [union(facts.load(row, at) for row in rows) for at in range(WIDEST_ROW)]
                return facts.box("list", call, self.apply(first, cells))
            case "itertools.combinations" | "itertools.permutations" | "itertools.batched":
                return facts.box(
                    "list", call, facts.box("list", (call, ITEMS), facts.iterate(first))
                )
            case "itertools.accumulate":
                items = facts.iterate(first)
                return facts.box("list", call, items | self.apply(second, [items, items]))
            case "operator.attrgetter" | "operator.itemgetter":
                return only(Box("getter", call))
            case "logging.basicConfig" | "logging.StreamHandler":
                facts.prints_its_log |= facts.external(argument(call, 0, "stream")) == "sys.stdout"
            case "click.get_current_context":
                return only(COMMAND_CONTEXT)
            case "collections.namedtuple":
                return only(Box("namedtuple", call))
            case "contextvars.ContextVar":
                return facts.box("list", call, facts.type_of(argument(call, None, "default")))
            case "pickle.dumps" | "pickle.dump":
                facts.store(_PICKLED, None, first)
            case "pickle.loads" | "pickle.load":
                return facts.load(_PICKLED) or None
            case "dataclasses.astuple":
                records = (record_fields(facts, own.scope) for own in pick(first, Instance))
                return union(self.row((call, ITEMS), [*fields.values()]) for fields in records)
            case "asyncio.wait" | "concurrent.futures.wait":
                return self.row((call, ITEMS), [first, first])
            case "concurrent.futures.as_completed" | "types.MappingProxyType":
                return first
            case "itertools.groupby":
                items = facts.iterate(first)
                keys = self.apply(second | facts.type_of(key), [items]) if second or key else items
                return self._tuples(call, [keys, facts.box("list", (call, KEYS), items)])
            case "itertools.pairwise" | "itertools.zip_longest" | "itertools.product":
                return self._tuples(call, [facts.iterate(first), facts.iterate(second or first)])
            case "filter" | "itertools.takewhile" | "itertools.dropwhile" | "itertools.filterfalse":
                self.apply(first, [facts.iterate(second)])
                return facts.box("list", call, facts.iterate(second) - NONE)
            case "functools.reduce":
                items = facts.iterate(second)
                start = given[2] if len(given) > 2 else items
                return start | self.apply(first, [start, items])
            case "heapq.heappush" | "bisect.insort":
                for box in boxes(first, "list"):
                    facts.store(box, None, second)
                return NONE
            case "dataclasses.replace":
                return first
            case "itertools.repeat":
                return facts.box("list", call, first)
            case "itertools.tee":
                return facts.box(
                    "list", call, facts.box("list", (call, ITEMS), facts.iterate(first))
                )
            case "asyncio.Future" | "concurrent.futures.Future":
                return only(Box("future", call))
            case "itertools.chain" | "heapq.merge":
                return facts.box("list", call, facts.iterate(union(given)))
            case "itertools.chain.from_iterable":
                return facts.box("list", call, facts.iterate(facts.iterate(first)))
            case "asyncio.gather" | "asyncio.as_completed":
                return facts.box("list", call, union(given)) if "gather" in dotted else first
            case "fastapi.Depends" | "fastapi.Security":
                return facts.provided(self.apply(first, [])) or None
            case "asyncio.to_thread":
                return self.apply(first, given[1:])
            case "collections.Counter":
                return facts.box("dict", call, NUMBER, keys=facts.iterate(first))
            case "collections.defaultdict":
                return facts.box("dict", call, self._default_value(call, first))
            case "dict.fromkeys":
                return facts.box("dict", call, second, keys=facts.iterate(first))
            case _ if dotted in _DICTS:
                return self._dict(call, union(given))
            case "dataclasses.asdict" | "vars":
                return self._as_dict(call, first)
            case "json.dumps":
                if default := argument(call, None, "default"):
                    self._encode(call, facts.type_of(default), first)
                return facts.box("json", call, first) | STR
            case "json.loads" | "json.load" | "yaml.safe_load" | "tomllib.load":
                return wire.decode(first) or facts.parsed(call)
        return None

    def _encode(self, call: cst.Call, default: Type, value: Type) -> None:
        """json.dumps gives `default` all that it cannot write, in what that returns as well."""
        held = self.facts.contents(value | self.apply(default, []) | {Box("dict", call)})
        # It most likely takes the project's objects apart, in ways that may not be followed.
        self._as_dict(call, held)
        models = (each for each in pick(held, Sdk) if OLD[each.name].kind == "model")
        others = only(*pick(held, Instance)) | (FOREIGN | NOT_JSON if held >= NOT_JSON else UNKNOWN)
        self.apply(default, [only(*models) | others])

    def follows(self, call: cst.Call) -> bool:
        """Whether a call is on a container, and so keeps its arguments in sight."""
        return bool(method_name(call)) and has(self.facts.type_of(receiver(call)), Box, Json)

    def _tuples(self, call: cst.Call, columns: list[Type]) -> Type:
        return self.facts.box("list", call, self.row((call, ITEMS), columns))

    def row(self, origin: Hashable, columns: list[Type]) -> Type:
        row = Box("tuple", origin)
        for position, column in enumerate(columns):
            self.facts.store(row, position, column)
        return only(row)

    def fill_row(self, row: Box, call: cst.Call) -> Type:
        """A named tuple that is given these arguments."""
        columns = column_names(row)
        for name, arg in name_arguments(call, columns):
            given = self.facts.type_of(arg.value)
            if name in columns:
                self.facts.store(row, columns.index(name), given)
            elif arg.star == "*":
                self.facts.store(row, None, self.facts.iterate(given))
        return only(row)

    def pooled(self, method: str, call: cst.Call) -> Type | None:
        """What a pool's method gives for one of the project's functions. A future is its result."""
        if method not in ("map", "submit", "run_in_executor", "result"):
            return None
        owner = self.facts.type_of(receiver(call))
        if has(owner, Instance):
            return None
        if method == "result" and (futures := boxes(owner, "future")):
            return union(map(self.facts.load, futures))
        if method == "result":
            return owner if has(owner, Sdk, Box) else None
        given = [self.facts.type_of(arg.value) for arg in call.args if not arg.keyword]
        function, *rest = given[method == "run_in_executor" :] or [UNKNOWN]
        if not has(function, Function):
            return None
        if method != "map":
            return self.apply(function, rest)
        return self.facts.box("list", call, self.apply(function, [*map(self.facts.iterate, rest)]))

    def _default_value(self, call: cst.Call, factory: Type) -> Type:
        """What a defaultdict makes for a new key."""
        if self.facts.external(argument(call, 0)) in ("dict", "collections.Counter"):
            return only(Box("dict", (call, ITEMS)))
        return self.apply(factory, []) or only(Box("list", (call, ITEMS)))

    def _as_dict(self, call: cst.Call, instances: Type) -> Type:
        box = Box("dict", call)
        for instance in pick(instances, Instance):
            for scope in self.facts.ancestry(instance.scope):
                self.facts.read(scope, ATTRIBUTES)
                for name in sorted(scope.names):
                    self.facts.store(box, name, self.facts.read(scope, name))
        return only(box)

    def _dict(self, call: cst.Call, source: Type) -> Type:
        box = Box("dict", call)
        for arg in call.args:
            if arg.keyword:
                self.facts.store(box, arg.keyword.value, self.facts.type_of(arg.value))
        # A copy is taken for its original, which keeps what is known of each key.
        copied: set[Value] = set(pick(source, Wire))
        copied |= {value for value in pick(source, Box) if value.kind == "dict"}
        maps = (self.facts.load(value) for value in pick(source, Box) if value.kind == "map")
        self.facts.store(box, None, union(maps))
        for pair in boxes(self.facts.iterate(source), "tuple"):
            self.facts.write(box, KEYS, self.facts.load(pair, 0))
            self.facts.store(box, None, self.facts.load(pair, 1))
        return only(box, *copied, *(Json(call, nested=True) for _ in pick(source, Json)))

    def method(self, owner: Type, name: str, call: cst.Call) -> Type:
        """The result of a method of a container, a string or free-form JSON."""
        found = [self._container_method(box, name, call) for box in pick(owner, Box)]
        key, default = argument(call, 0), argument(call, 1, "default")
        fallback = self.facts.type_of(default) if default else NONE
        for value in pick(owner, Json):
            piece = Json(value.origin if name != "copy" else call, nested=True)
            if name == "items":
                found.append(self._tuples(call, [STR, only(piece)]))
            elif name in ("get", "pop", "setdefault", "values", "copy"):
                found.append(only(piece))
        for reply in pick(owner, Wire):
            if reply.encoded:
                found.append(wire.decode(only(reply)) if name == "json" else UNKNOWN)
            elif name in ("get", "pop") and (text := text_of(key)) is not None:
                found.append(wire.member(self.facts, reply, text) | fallback)
        if name in ("_replace", "_asdict"):
            records = only(*pick(owner, Instance))
            found.append(records if name == "_replace" else self._as_dict(call, records))
        if name == "json" and owner >= FOREIGN and not pick(owner, Wire):
            found.append(self.facts.parsed(call))
        if owner >= STR and name in _STRING_METHODS:
            found.append(STR | set(pick(owner, Text)))
        if owner >= STR and name == "join":
            pieces = self.facts.iterate(self.facts.type_of(key))
            found.append(only(*pick(pieces, Text), *(v for v in pick(pieces, Wire) if v.encoded)))
        if owner >= STR and name in ("split", "splitlines"):
            found.append(self.facts.box("list", call, STR))
        if name == "create_future":
            found.append(only(Box("future", call)))
        if name == "add_done_callback" and has(owner, Sdk):
            self.apply(self.facts.type_of(key), [owner])
        if name in ("run_until_complete", "enter_async_context", "create_task") or (
            name == "run" and owner >= FOREIGN and self._is_coroutine(key)
        ):
            found.append(self.facts.type_of(key))
        return union(found)

    def _is_coroutine(self, node: cst.BaseExpression | None) -> bool:
        callee = self.facts.type_of(node.func) if isinstance(node, cst.Call) else UNKNOWN
        return any(
            getattr(f.scope.node, "asynchronous", None) for f in pick(callee, Function)
        ) or any(
            method.owner.endswith(("Client", "Resolver", "Store"))
            for method in pick(callee, Method)
        )

    def update(self, box: Box, source: Type) -> None:
        """Add another container's contents to a set, or a mapping or pairs to a dict."""
        facts = self.facts
        if box.kind != "dict":
            facts.store(box, None, facts.iterate(source))
            return
        tables = boxes(source, "dict", "map", "parsed")
        facts.store(box, None, union(map(facts.load, tables)))
        facts.write(box, KEYS, facts.iterate(only(*tables)))
        items = facts.iterate(source.difference(tables))
        pairs = boxes(items, "tuple", "list")
        # A Counter is given the keys alone.
        facts.write(box, KEYS, items.difference(pairs))
        for pair in pairs:
            facts.write(box, KEYS, facts.load(pair, 0))
            facts.store(box, None, facts.load(pair, 1))

    def _container_method(self, box: Box, name: str, call: cst.Call) -> Type:
        facts = self.facts
        given = [facts.type_of(arg.value) for arg in call.args]
        last = given[-1] if given else UNKNOWN
        key = text_of(argument(call, 0)) if box.kind == "dict" else None
        writable = box.kind not in ("repeated", "map", "parsed")
        match name:
            case "append" | "appendleft" | "add" | "insert" | "put" | "put_nowait" if writable:
                facts.store(box, None, last)
            case "ensure_object" | "find_object" if box == COMMAND_CONTEXT:
                facts.store(box, None, self._default_value(call, last))
                return facts.load(box)
            case "set_result":
                facts.store(box, None, last)
            case "add_done_callback":
                self.apply(last, [only(box)])
            case "set" if box.kind == "list":
                facts.store(box, None, last)
            case "_replace":
                return self.fill_row(box, call)
            case "_asdict":
                for position, column in enumerate(column_names(box)):
                    facts.store(Box("dict", call), column, facts.load(box, position))
            case "extend" | "extendleft" if writable:
                facts.store(box, None, facts.iterate(last))
            case "update" if writable:
                for keyword, value in keyed_values(call).items():
                    facts.store(box, keyword, facts.type_of(value))
                self.update(box, facts.type_of(argument(call, 0)) | last)
            case "setdefault":
                facts.write(box, KEYS, given[0] if given else UNKNOWN)
                facts.store(box, key, last)
                return facts.load(box, key)
            case "get" if box.kind in ("dict", "map"):
                return facts.load(box, key) | (last if len(given) > 1 else NONE)
            case "get" | "get_nowait" | "pop" | "popleft" | "__anext__" | "__next__":
                return facts.load(box, key)
            case "validate_python" | "validate_json" if box.kind == "adapter":
                return facts.load(box)
            case "values":
                return facts.box("list", call, facts.load(box))
            case "keys":
                return facts.box("list", call, facts.read(box, KEYS))
            case "items" | "most_common":
                return self._tuples(call, [facts.read(box, KEYS), facts.load(box)])
            case "popitem":
                return facts.iterate(self._container_method(box, "items", call))
            case "union" | "intersection" | "difference" | "symmetric_difference":
                return facts.box("set", call, facts.iterate(union(given) | {box}))
            case "copy" | "encode" | "__aiter__":
                return only(box) if writable else facts.box("list", call, facts.load(box))
            case "sort" if order := argument(call, None, "key"):
                self.apply(facts.type_of(order), [facts.load(box)])
        return UNKNOWN
