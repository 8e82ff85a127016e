from concurrent.futures import ThreadPoolExecutor
import requests
from server import serve

url = serve()

def ask(text):
    return requests.post(url, json={"jsonrpc": "2.0", "id": 1, "method": "message/send", "params": {"message": {"role": "user", "messageId": text, "parts": [{"kind": "text", "text": text}]}}}).json()["result"]

with ThreadPoolExecutor(2) as pool:
    for task in pool.map(ask, ("b", "break")):
        print(task["status"]["state"])
