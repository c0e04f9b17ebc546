"""A lab host's live gateway, and real turns through it."""

import base64
import contextlib
import json
import os
import secrets
import shlex
import signal
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor

from .processes import wait_for
from .tools import LATEST

TOKEN = "lab-token-0123456789abcdef"
WHERE = "echo AT $(hostname) $(pwd)"


def order(command, think=0, elevated=False):
    return f"RUN[{command}]END THINK {think}" + (" ELEVATED" if elevated else "")


def tool_call(name, **arguments):
    """In the place of a command, this has the model call a tool."""
    return f"TOOL {name} {base64.b64encode(json.dumps(arguments).encode()).decode()}"


class HeldTurn:
    def __init__(self, hold):
        self.hold, self.answer = hold, None

    def finish(self):
        self.hold.unlink()
        return self.answer.result()


class Gateway:
    """It runs in a process group of its own, whose id is in a file, as under a simple service manager."""

    def __init__(self, host):
        self.host = host
        self.pid_file, self.log = host.home / "gateway.pid", host.home / "gateway.log"

    def restart_command(self, unless="false"):
        pid_file, log = (shlex.quote(str(path)) for path in (self.pid_file, self.log))
        launch = shlex.quote(f"echo $$ > {pid_file}; exec openclaw gateway run")
        stop = f"if [ -s {pid_file} ]; then kill -9 -$(cat {pid_file}); sleep 0.5; fi"
        return f"{stop}; ! {unless} && setsid -f sh -c {launch} >> {log} 2>&1 < /dev/null"

    def start(self):
        self.host.run("sh", "-c", self.restart_command())
        try:
            wait_for(self.ready, "the gateway", 180)
        except TimeoutError as error:
            raise TimeoutError(self.log.read_text()) from error
        return self

    def ready(self):
        try:
            urllib.request.urlopen(f"http://127.0.0.1:{self.host.port}/readyz", timeout=5).close()
        except OSError as error:
            return getattr(error, "code", None) == 404  # The oldest release has no such page.
        return True

    def stop(self):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            os.killpg(int(self.pid_file.read_text()), signal.SIGKILL)
            self.pid_file.unlink()

    def turn(self, session, command=WHERE, **manner):
        return chat(self.host.port, session, order(command, **manner))

    def begin_turn(self, session, command=WHERE):
        """Start a turn, and return once the model is thinking. It goes on thinking until the turn's `finish`."""
        turn = HeldTurn(self.host.home / f"hold-{secrets.token_hex(4)}")
        pool = ThreadPoolExecutor(1)
        turn.answer = pool.submit(self.turn, session, f"{command} # HOLD {turn.hold}")
        pool.shutdown(wait=False)
        wait_for(lambda: turn.hold.exists() or turn.answer.done(), "the turn to reach the model")
        return turn

    def wait_for_log(self, words, times=1):
        wait_for(lambda: self.log.read_text().count(words) >= times, f"the gateway to log {words!r}")

    @contextlib.contextmanager
    def expect_reload(self):
        """After the block, wait until the gateway has applied the change that the block made to its config."""
        offset = len(self.log.read_text())
        yield
        is_latest = self.host.release == LATEST
        message = "config hot reload applied" if is_latest else "config change detected"
        wait_for(lambda: message in self.log.read_text()[offset:], f"the gateway to log {message!r}")
        time.sleep(0 if is_latest else 1)  # Older releases log nothing more for a change of the sandbox alone.

    def call(self, method, **parameters):
        options = ["--timeout", "120000", "--params", json.dumps(parameters)]
        return self.host.openclaw_json("gateway", "call", method, *options)


def chat(port, session, message):
    body = {"model": f"openclaw/{session.split(':')[1]}", "messages": [{"role": "user", "content": message}]}
    headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
    request = urllib.request.Request(
        f"http://127.0.0.1:{port}/v1/chat/completions",
        json.dumps(body).encode(),
        {**headers, "x-openclaw-session-key": session},
    )
    with urllib.request.urlopen(request, timeout=180) as response:
        return json.load(response)["choices"][0]["message"]["content"]
