"""A test that takes `cell` or `caller` runs in every cell of the matrix that it does not omit."""

import pytest

from .matrix import CELLS, Lab
from .sdks import NODE_FOUND
from .webhooks import start_receiver


def pytest_configure(config):
    config.addinivalue_line("markers", "omit(rules): leave out the cells that match any rule")


def pytest_generate_tests(metafunc):
    if "cell" not in metafunc.fixturenames:
        return
    rules = [rule for mark in metafunc.definition.iter_markers("omit") for rule in mark.args[0]]
    kept = [cell for cell in CELLS if not any(rule(cell) for rule in rules)]
    metafunc.parametrize("cell", [pytest.param(c, id=str(c), marks=marks(c)) for c in kept])


def marks(cell):
    # With --dist loadgroup, only one worker starts the agent's sidecar.
    group = pytest.mark.xdist_group(str(cell.agent))
    if cell.needs_node and not NODE_FOUND:
        return [group, pytest.mark.skip(reason="node and npm are not installed")]
    return [group]


@pytest.fixture(scope="session")
def lab():
    with Lab() as lab:
        yield lab


@pytest.fixture
def caller(lab, cell):
    return lab.caller(cell)


@pytest.fixture
def webhook(lab):
    return lab.shared(start_receiver).webhook()
