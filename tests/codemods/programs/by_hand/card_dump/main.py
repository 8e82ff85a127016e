import json
import urllib.request
from server import serve

base = serve()
with urllib.request.urlopen(base + "/.well-known/agent.json") as reply:
    card = json.load(reply)
card["url"] = "hidden"
print(json.dumps(card, indent=1))
