"""Check client code against canned events."""

import asyncio
from unittest import mock

from a2a.types import DataPart, Part, Task, TaskState, TaskStatus, TextPart
from a2a.utils import completed_task, new_agent_text_message, new_text_artifact
from summary import first_line, summarise


def replying(*events):
    async def send_message(request, **options):
        for event in events:
            yield event

    return mock.Mock(send_message=send_message)


async def main():
    print(await summarise(replying(new_agent_text_message("short already")), "hi"))
    finished = completed_task("t", "c", [new_text_artifact("summary", "whale wins")])
    print(await summarise(replying((finished, None)), "a long novel"))
    failed = Task(id="t", context_id="c", status=TaskStatus(state=TaskState.failed))
    try:
        await summarise(replying((failed, None)), "noise")
    except RuntimeError as error:
        print(error)

    words = mock.MagicMock(spec=TextPart)
    words.text = "chapter one"
    part = mock.MagicMock(spec=Part)
    part.root = words
    print(first_line([Part(root=DataPart(data={"page": 1})), part]))


asyncio.run(main())
