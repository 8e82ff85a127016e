import itertools
import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from a2a_translator import (
    TranslationError,
    assert_equivalent,
    detect_version,
    downgrade,
    upgrade,
    validate,
)
from a2a_translator.sse import FrameReader

from .strategies import new, old, seeded
from .test_vectors import CASES


def exact(document):
    return json.dumps(document, sort_keys=True)


@seeded
@given(old.objects | old.requests)
def test_0_3_survives_a_round_trip(document):
    upgraded = upgrade(document, strict=True)
    validate(upgraded, "1.0")
    assert (detect_version(document), detect_version(upgraded)) == ("0.3", "1.0")
    assert exact(downgrade(upgraded, strict=True)) == exact(document)
    assert exact(downgrade(document, strict=True)) == exact(document)


@seeded
@given(new.objects | new.requests)
def test_1_0_survives_a_round_trip(document):
    losses = []
    downgraded = downgrade(document, on_loss=losses.append)
    validate(downgraded, "0.3")
    assert {loss.code for loss in losses} <= {"no-history"}
    assert exact(upgrade(downgraded, strict=True)) == exact(document)
    assert exact(upgrade(document, strict=True)) == exact(document)


@seeded
@given(new.objects, st.booleans())
def test_1_0_survives_a_round_trip_through_protojson(document, double):
    options = {"protojson": True, "double_base64": double, "strict": True}
    assert exact(upgrade(downgrade(document, **options), **options)) == exact(document)


@seeded
@given(old.objects | new.objects, st.sampled_from([upgrade, downgrade]), st.booleans())
def test_a_dict_gives_what_its_text_does(document, translate, protojson):
    options = {"protojson": protojson and translate is downgrade, "on_loss": str}
    assert repr(translate(document, **options)) == repr(
        json.loads(translate(json.dumps(document), **options))
    )


JUNK = [None, 0, -1, 1.5, True, "", "x", "\ud83d", [], [None], [[]], {}, {"a": {}}, 10**30]


def mutate(value, chance):
    if isinstance(value, dict | list) and value and chance.random() < 0.8:
        value = value.copy()
        key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if chance.random() < 0.15:
            del value[key]
        elif chance.random() < 0.1 and isinstance(value, dict):
            donor = chance.choice(CASES)["input"]
            value.update([chance.choice(list(donor.items()))])
        else:
            value[key] = mutate(value[key], chance)
        return value
    return chance.choice(JUNK)


def only_our_error_escapes(document, method):
    options = {"method": method, "on_loss": lambda loss: None}
    outcomes = set()
    for attempt in (
        lambda: upgrade(document, **options),
        lambda: downgrade(document, **options),
        lambda: upgrade(document, protojson=True, double_base64=True, http_status=404, **options),
        lambda: downgrade(document, protojson=True, **options),
        lambda: validate(document, "1.0", method=method),
        lambda: validate(document, "0.3", method=method),
        lambda: detect_version(document),
        lambda: assert_equivalent(document, document, method=method),
    ):
        try:
            attempt()
            outcomes.add("translated")
        except TranslationError as error:
            assert error.path.startswith("$")
            outcomes.add("refused")
    return outcomes


@pytest.mark.parametrize("seed", range(4))
def test_mutated_documents_give_a_result_or_our_error(seed):
    chance, outcomes = random.Random(seed), set()
    for case in CASES * 8:
        document = mutate(case["input"], chance)
        outcomes |= only_our_error_escapes(document, chance.choice([case.get("method"), None]))
        text = bytearray(json.dumps(case["input"]).encode())
        text[chance.randrange(len(text))] = chance.randrange(256)
        outcomes |= only_our_error_escapes(bytes(text), case.get("method"))
    assert outcomes == {"translated", "refused"}


@seeded
@given(
    st.lists(st.lists(st.text("ab :é", min_size=1), min_size=1, max_size=3), max_size=4),
    st.sampled_from(["\n", "\r", "\r\n"]),
    st.lists(st.integers(0, 150), max_size=12),
)
def test_sse_frames_do_not_depend_on_chunks_or_line_ends(events, end, cuts):
    blocks = [f": hi{end}" + "".join(f"data: {line}{end}" for line in lines) for lines in events]
    stream = ("\ufeff" + "".join(block + end for block in blocks)).encode()
    edges = [0, *sorted(cuts), None]
    reader = FrameReader()
    chunks = [stream[start:stop] for start, stop in itertools.pairwise(edges)]
    frames = [frame for chunk in chunks for frame in reader.feed(chunk)]
    assert [frame.data.decode() for frame in frames] == ["\n".join(lines) for lines in events]
