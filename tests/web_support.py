"""`scrimmage web` as a process, and plain requests to it."""

import contextlib
import http.client
import json
import re
import signal
from urllib.parse import urlencode

from support import ROOT, finish

STORED = ROOT / "tests" / "stored" / "format-1"


class Site:
    def __init__(self, process):
        announced = re.match(r"Open (http://127\.0\.0\.1:(\d+)) ", process.stdout.readline())
        assert announced, process.stderr.read()
        self.url, self.port = announced[1], int(announced[2])

    def request(self, path, method="GET", body=None, headers=None):
        """The status and the body. The path is sent as it is."""
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)) as connection:
            data = None if body is None else json.dumps(body)
            connection.request(method, path, data, {"Content-Type": "application/json"} | (headers or {}))
            response = connection.getresponse()
            return response.status, response.read()

    def json(self, path, body=None, status=200, method=None, **query):
        got, data = self.request(f"/api/{path}?{urlencode(query)}", method or ("POST" if body else "GET"), body)
        assert got == status, data
        return json.loads(data)


def train_on_gymnasium(stack, run):
    return stack.json("train", "gymnasium:toys/Guess-v0", "--out", run, "--steps", 3000, "--set", "evaluation.games=4")


@contextlib.contextmanager
def serving(stack, runs, *options):
    """Ends with Ctrl-C, which must be orderly."""
    process = stack.launch("web", "--port", 0, "--runs", runs, *options)
    try:
        yield Site(process)
    finally:
        process.send_signal(signal.SIGINT)
        finish(process)
