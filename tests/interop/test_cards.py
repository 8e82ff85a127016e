"""Discovery, the extended card and extensions."""

from urllib.parse import urlsplit

from . import rules
from .expectations import FINISH, received
from .rules import omit
from .stock.steps import OPEN

EXTENSIONS = ["urn:example:citations", "urn:example:units"]
EXTENSION_HEADERS = {"0.3": "x-a2a-extensions", "1.0": "a2a-extensions"}


def assert_describes_the_agent(card, skills, cell, entrance):
    assert (card["name"], card["extensions"]) == ("Scripted agent", EXTENSIONS)
    assert card["skills"] == skills
    dialects = [(each["binding"], each["version"][:3]) for each in card["interfaces"]]
    assert (cell.caller.binding, cell.caller.version) in dialects
    ports = {urlsplit("//" + each["url"].split("//")[-1]).port for each in card["interfaces"]}
    assert ports <= {entrance.port, entrance.grpc_port}


def test_the_public_card(lab, cell, caller):
    assert_describes_the_agent(caller.card(), ["public"], cell, lab.entrance(cell))


def test_the_extended_card(lab, cell, caller):
    card = caller.extended_card()
    assert_describes_the_agent(card, ["public", "private"], cell, lab.entrance(cell))


def test_requested_extensions_reach_the_agent(caller):
    assert received(caller, extensions=EXTENSIONS)["extensions"] == EXTENSIONS


@omit(rules.agent_echoes_no_extensions, rules.caller_hides_response_headers)
def test_activated_extensions_reach_the_caller(cell, caller):
    answers = caller.start(OPEN, *FINISH, extensions=EXTENSIONS)
    list(answers)
    activated = answers.headers[EXTENSION_HEADERS[cell.caller.version]]
    assert sorted(uri.strip() for uri in activated.split(",")) == EXTENSIONS
