"""Asks Précis one question: pip install websockets; python3 ask.py ws://127.0.0.1:7732/api/ws "Hello." """
import json
import sys

from websockets.sync.client import connect


def ask(address: str, question: str) -> None:
    with connect(address, max_size=None) as socket:
        socket.send(json.dumps({"type": "open"}))
        socket.send(json.dumps({"type": "send", "text": question}))
        for frame in map(json.loads, socket):
            if frame["type"] in ("delta", "error"):
                print(frame["text"], end="", flush=True)
            if frame["type"] == "status" and frame["state"] == "idle":
                return


ask(sys.argv[1], sys.argv[2])
