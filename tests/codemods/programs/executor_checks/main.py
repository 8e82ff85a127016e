"""Unit tests of an executor, with no server."""

import unittest
from unittest.mock import AsyncMock, patch

from a2a.server.agent_execution import RequestContext
from a2a.server.events import EventQueue
from a2a.types import InvalidParamsError, Message, MessageSendParams, Role, TextPart
from a2a.utils.errors import ServerError
from palindromes import Palindromes


def asking(word):
    message = Message(role=Role.user, message_id="m", parts=[TextPart(text=word)])
    return RequestContext(MessageSendParams(message=message), task_id="t", context_id="c")


class Checks(unittest.IsolatedAsyncioTestCase):
    async def test_reply(self):
        queue = EventQueue()
        await Palindromes().execute(asking("level"), queue)
        reply = await queue.dequeue_event()
        self.assertEqual(reply.parts[0].root.text, "yes")
        self.assertEqual((reply.role, reply.context_id, reply.task_id), (Role.agent, "c", "t"))

    async def test_digits(self):
        with self.assertRaises(ServerError) as caught:
            await Palindromes().execute(asking("121"), EventQueue())
        self.assertIsInstance(caught.exception.error, InvalidParamsError)
        self.assertEqual(caught.exception.error.message, "letters only")

    async def test_one_message(self):
        with patch("palindromes.new_agent_text_message") as build:
            await Palindromes().execute(asking("tree"), AsyncMock())
        self.assertEqual(build.call_args.args[0], "no")


for name in unittest.defaultTestLoader.getTestCaseNames(Checks):
    print(name, "passed" if Checks(name).run().wasSuccessful() else "failed")
