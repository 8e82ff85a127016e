"""A project that writes all its own times reads them back with the zone that it gave them."""

import pytest

from a2a_codemods.findings import TODO

PROGRAM = """
from a2a.types import TaskState, TaskStatus

hour = 9
print(TaskStatus(state=TaskState.working, timestamp={}).timestamp)
"""


@pytest.mark.parametrize(
    ("time", "is_marked"),
    [
        ('"2025-01-01T10:00:00Z"', False),
        ('"2025-01-01T10:00:00"', False),
        ('"2025-01-01T10:00:00+00:00"', False),
        ('f"2025-01-01T{hour:02}:00:00Z"', True),
    ],
)
def test_a_time_keeps_its_zone(time, is_marked, project, codemod, on_old_sdk, on_new_sdk):
    folder = project({"main.py": PROGRAM.format(time)})
    expected = on_old_sdk(folder)
    codemod(folder)
    assert on_new_sdk(folder) == expected
    assert (TODO in (folder / "main.py").read_text()) == is_marked
