from a2a.client import A2AClient
from a2a.types import AgentCard, SendMessageRequest, SendMessageResponse


class Remote:
    def __init__(self, http, card: AgentCard):
        self.card = card
        self.client = A2AClient(http, card)

    async def send(self, request: SendMessageRequest) -> SendMessageResponse:
        return await self.client.send_message(request, http_kwargs={"timeout": 5})
