from dataclasses import dataclass
import httpx
from server import serve

@dataclass
class Record:
    prompt: str
    parts: list

def ask(url, prompt):
    task = httpx.post(url, json={"jsonrpc": "2.0", "id": 1, "method": "message/send", "params": {"message": {"role": "user", "messageId": "1", "parts": [{"kind": "text", "text": prompt}]}}}).json()["result"]
    return Record(prompt, task["artifacts"][0]["parts"])

print(ask(serve(), "x"))
