"""What the SDK passes to the project's objects that take the place of its own."""

from collections.abc import Iterator

from a2a_codemods.analysis.annotations import sdk_type
from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.values import Type, sdk_names
from a2a_codemods.sdk.facts import OLD


def expected_calls(facts: Facts, spelling: str) -> Iterator[tuple[str, list[Type]]]:
    """Each method that the SDK may call on a value of this type, and the types of its arguments."""
    for cls in sorted(sdk_names(facts.contents(sdk_type(facts, spelling)))):
        for name, signature in OLD[cls].methods.items() if OLD[cls].kind == "class" else ():
            if not name.startswith("_"):
                yield name, [sdk_type(facts, p.type) for p in signature.parameters.values()]
