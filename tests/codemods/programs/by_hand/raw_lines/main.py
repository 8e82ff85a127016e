import re
import httpx
from server import serve

payload = {"jsonrpc": "2.0", "id": 1, "method": "message/stream", "params": {"message": {"role": "user", "messageId": "1", "parts": [{"kind": "text", "text": "x"}]}}}
with httpx.stream("POST", serve(), json=payload) as response:
    for line in response.iter_lines():
        if line:
            print(re.sub(r"[0-9a-f-]{36}|\d{4}-[^\"]+", "_", line))
