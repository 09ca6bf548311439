"""Real servers' recorded answers, for `responses` and for `FakeServer`."""

import json

from lakewire.sandbox.web import Response
from tests.stack.recordings import load

VERSIONS = ("1.2.1", "1.3.0")
URI = "http://gravitino.example.com:8090"


def answer(setup, case):
    response = load(setup)[case]["response"]
    body = response["body"] if isinstance(response["body"], str) else json.dumps(response["body"])
    return Response(response["status"], body.encode(), response["headers"].get("content-type"))


def replay(mock, setup, *cases, at=None):
    """Have `responses` answer each case's request, or the path `at`, as the real server did."""
    for case in cases:
        request, response = load(setup)[case]["request"], answer(setup, case)
        mock.add(request["method"], URI + (at or request["path"]), response.body, status=response.status)
