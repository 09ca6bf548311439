"""The process behind an S3Store: moto with its authentication on, and the checks that moto lacks."""

import json
import logging
import os
import re
import sys
import threading
import time

import botocore.auth
from moto import settings
from moto.core import DEFAULT_ACCOUNT_ID
from moto.iam.models import iam_backends
from moto.moto_server.werkzeug_app import create_backend_app
from moto.s3.models import s3_backends
from moto.sts.models import sts_backends
from werkzeug.serving import make_server
from werkzeug.wrappers import Request, Response

ALLOW_ALL = json.dumps({"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "*", "Resource": "*"}]})


class Store:
    def __init__(self, bucket, region):
        self.region = region
        self.expiries = {}
        self.refusals = []
        self.moto = create_backend_app("s3")
        iam = iam_backends[DEFAULT_ACCOUNT_ID]["aws"]
        iam.create_user(region, "owner")
        iam.put_user_policy("owner", "all", ALLOW_ALL)
        self.key = iam.create_access_key("owner")
        self.role = iam.create_role("vended", ALLOW_ALL, "/", None, "", [], "3600")
        iam.put_role_policy("vended", "all", ALLOW_ALL)
        s3_backends[DEFAULT_ACCOUNT_ID]["aws"].create_bucket(bucket, region)
        settings.INITIAL_NO_AUTH_ACTION_COUNT = 0

    def __call__(self, environ, start_response):
        request = Request(environ)
        # No bucket's name starts with an underscore.
        response = self.control(request) if request.path.startswith("/_") else self.s3(request)
        return response(environ, start_response)

    def control(self, request):
        if request.path == "/_keys":
            sts = sts_backends[DEFAULT_ACCOUNT_ID]["aws"]
            keys = sts.assume_role(self.region, "vended", self.role.arn, None, 3600, None)
            expiry = self.expiries[keys.access_key_id] = time.time() + float(request.args["lifetime"])
            return Response(json.dumps([keys.access_key_id, keys.secret_access_key, keys.session_token, expiry]))
        if request.method == "DELETE":
            self.refusals.clear()
        return Response(json.dumps(self.refusals))

    def s3(self, request):
        signed = re.search(r"Credential=([^/]+)/", request.headers.get("Authorization", ""))
        key = signed[1] if signed else None
        if key is None:
            response = error(request, 403, "AccessDenied")
        elif time.time() >= self.expiries.get(key, float("inf")):
            response = error(request, 400, "ExpiredToken")
        else:
            response = Response.from_app(self.moto, request.environ, buffered=True)
        if response.status_code in (400, 403):
            code = re.search(r"<Code>(\w+)</Code>", response.get_data(as_text=True))
            self.refusals.append([code[1] if code else "Forbidden", key, request.method, request.path])
        return response


def error(request, status, code):
    request.get_data()  # A client that is still sending would see a broken pipe instead of the answer.
    return Response(f"<Error><Code>{code}</Code><Message>{code}</Message></Error>", status, mimetype="application/xml")


def main(bucket, region):
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    # moto checks a signature with botocore's signer, which would leave out headers that S3A's SDK signs.
    botocore.auth.SIGNED_HEADERS_BLACKLIST = []
    store = Store(bucket, region)
    server = make_server("127.0.0.1", 0, store, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print("ready:", json.dumps([server.port, store.key.access_key_id, store.key.secret_access_key]), flush=True)
    sys.stdin.read()
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
