"""Builds, pulls and loads, with the real docker package before a stand-in engine."""

import http.server
import json
import socketserver
import threading
import time

import pytest
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._errors import SandboxError
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._host.engine import client, containers, images
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._host.engine.client import Engine

TRANSFERS = {
    "build": lambda engine: images.build(engine, "name", "FROM scratch", fresh=False),
    "pull": lambda engine: images.pull(engine, "example.com/name:1"),
    "load": lambda engine: images.load(engine, __file__),
}


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        body = {"ApiVersion": "1.41", "Version": "26.1.0"} if self.path.endswith("/version") else []
        self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + json.dumps(body).encode())

    def do_POST(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        time.sleep(self.server.silence)
        self.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n" + self.server.stream)


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    monkeypatch.setenv("PATH", f"{tmp_path}:/usr/bin:/bin")
    (tmp_path / "config.json").write_text("{}")
    with socketserver.ThreadingUnixStreamServer(str(tmp_path / "s"), Handler) as server:
        server.silence, server.stream = 0, b"2\r\n{}\r\n0\r\n\r\n"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        server.engine = Engine("docker", f"unix://{tmp_path}/s", {})
        yield server
        server.shutdown()


@pytest.mark.parametrize("transfer", TRANSFERS)
@pytest.mark.parametrize("stream", [b"2\r\n{}\r\n", b'40\r\n{"stream', b'3\r\n{"a\r\n0\r\n\r\n'])
def test_a_stream_that_is_cut_is_named_as_the_cause(server, transfer, stream):
    server.stream = stream
    with pytest.raises(SandboxError, match="was cut off"):
        TRANSFERS[transfer](server.engine)


@pytest.mark.filterwarnings("ignore:docker-credential")
@pytest.mark.parametrize("transfer", ["build", "pull"])
@pytest.mark.parametrize("helper", [None, "echo locked; exit 1", "echo no json"])
def test_a_credential_helper_that_is_missing_or_fails_is_named_as_the_cause(server, tmp_path, transfer, helper):
    (tmp_path / "config.json").write_text('{"credsStore": "lab"}')
    if helper:
        (tmp_path / "docker-credential-lab").write_text(f"#!/bin/sh\n{helper}\n")
        (tmp_path / "docker-credential-lab").chmod(0o755)
    with pytest.raises(SandboxError, match="credential helper does not work"):
        TRANSFERS[transfer](server.engine)


def test_a_load_may_be_silent_for_longer_than_other_calls(server, monkeypatch):
    monkeypatch.setattr(client, "_SECONDS", 0.05)
    server.silence = 0.3
    TRANSFERS["load"](server.engine)
    with pytest.raises(SandboxError, match="timed out"):
        containers.start(server.engine, "id", "name")
