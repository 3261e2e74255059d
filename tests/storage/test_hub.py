"""Pushing a model with the Hub's own client, and loading it by name, against a mock Hub on loopback."""

import base64
import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.tiny import TEXTS
from textattack_pad import load

COMMIT = "0" * 40
SCRIPT = """
import json, sys
from huggingface_hub import HfApi
from textattack_pad import load

HfApi().upload_folder(folder_path=sys.argv[1], repo_id="someone/hardened")
print(json.dumps(load("someone/hardened").member_logits(json.loads(sys.argv[2])).tolist()))
"""


class MockHub(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        answer = {}
        if "/preupload/" in self.path:
            paths = [file["path"] for file in json.loads(body)["files"]]
            answer = {"files": [{"path": path, "uploadMode": "regular", "shouldIgnore": False} for path in paths]}
        elif "/commit/" in self.path:
            files = [line["value"] for line in map(json.loads, body.splitlines()) if line["key"] == "file"]
            self.server.files |= {file["path"]: base64.b64decode(file["content"]) for file in files}
            answer = {"commitUrl": f"{self.server.url}/someone/hardened/commit/{COMMIT}", "commitOid": COMMIT}
        self.answer(json.dumps(answer).encode())

    def do_GET(self):
        self.answer(self.server.files.get(self.path.rpartition("/")[2]))

    do_HEAD = do_GET

    def answer(self, content):
        self.send_response(404 if content is None else 200)
        facts = {"X-Error-Code": "EntryNotFound"} if content is None else {"ETag": hashlib.sha1(content).hexdigest()}
        for name, value in (facts | {"X-Repo-Commit": COMMIT, "Content-Length": str(len(content or ""))}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content or b"")


def test_a_pushed_folder_loads_by_name(tiny_pad, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), MockHub) as hub:
        hub.files, hub.url = {}, f"http://127.0.0.1:{hub.server_port}"
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        settings = {"HF_ENDPOINT": hub.url, "HF_HOME": str(tmp_path), "HF_TOKEN": "mock", "no_proxy": "127.0.0.1"}
        command = [sys.executable, "-c", SCRIPT, tiny_pad, json.dumps(TEXTS)]
        printed = subprocess.check_output(command, env=os.environ | settings | {"HF_HUB_DISABLE_XET": "1"})
        hub.shutdown()
    assert {"pad_config.json", "plugins.safetensors", "README.md", "pad_wrapper.py"} <= hub.files.keys()
    assert json.loads(printed) == load(tiny_pad).member_logits(TEXTS).tolist()
