"""Stands in for Docker Hub on loopback, with one image: the base of the collection's recipe."""

import json
import threading
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .images import OFFLINE_BASE, build_image_config, compute_digest, read_root_filesystem
from .processes import free_port

KIND = "application/vnd.oci.image"


def described(kind, content):
    return {"mediaType": f"{KIND}.{kind}", "digest": compute_digest(content), "size": len(content)}


@cache
def contents():
    layer = read_root_filesystem(OFFLINE_BASE)
    config = build_image_config(layer)
    parts = {"config": described("config.v1+json", config), "layers": [described("layer.v1.tar", layer)]}
    manifest = json.dumps({"schemaVersion": 2, "mediaType": f"{KIND}.manifest.v1+json", **parts}).encode()
    by_digest = {compute_digest(content): content for content in (layer, config, manifest)}
    return {**by_digest, "bookworm-slim": manifest, "": b"{}"}


class Registry(BaseHTTPRequestHandler):
    def do_HEAD(self):
        known = self.path == "/v2/" or self.path.startswith("/v2/library/debian/")
        content = contents().get(self.path.partition("?")[0].rpartition("/")[2], b"") if known else b""
        self.send_response(200 if content else 404)
        self.send_header("Content-Type", f"{KIND}.manifest.v1+json")
        self.send_header("Content-Length", len(content))
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_arguments):
        pass


@cache
def mirror():
    """Its address."""
    server = ThreadingHTTPServer(("127.0.0.1", free_port()), Registry)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"127.0.0.1:{server.server_port}"
