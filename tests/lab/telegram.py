"""A mock of Telegram's Bot API on loopback, for OpenClaw's real Telegram channel."""

import itertools
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .gateway import order
from .processes import free_port, wait_for

BOT = {"id": 900, "is_bot": True, "first_name": "Lab", "username": "lab_bot"}


class BotApiHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        result = self.server.call_method(self.path.rpartition("/")[2], json.loads(body or "{}"))
        response = json.dumps({"ok": True, "result": result}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", len(response))
        self.end_headers()
        self.wfile.write(response)

    def do_GET(self):
        self.do_POST()

    def log_message(self, *_arguments):
        pass


class TelegramServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", free_port()), BotApiHandler)
        self._updates, self._replies, self._ids = [], [], itertools.count(1)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    @property
    def channel_settings(self):
        """The `channels.telegram` keys that connect a gateway to this server."""
        return {"botToken": "900:lab", "apiRoot": f"http://127.0.0.1:{self.server_port}", "streaming": {"mode": "off"}}

    def call_method(self, method, parameters):
        if method == "getUpdates":
            time.sleep(0.3)
            return [update for update in self._updates if update["update_id"] >= parameters.get("offset", 0)]
        if method == "sendMessage":
            self._replies.append((int(parameters["chat_id"]), parameters["text"]))
            return self._build_message(BOT, int(parameters["chat_id"]), parameters["text"])
        return {"getMe": BOT, "getWebhookInfo": {"url": ""}}.get(method, True)

    def run_turn(self, sender_id, command):
        """Send a direct message that has the model run `command`, and return the bot's reply."""
        sender, reply_count = (
            {"id": sender_id, "is_bot": False, "first_name": f"Sender {sender_id}"},
            len(self._replies),
        )
        message = self._build_message(sender, sender_id, order(command))
        self._updates.append({"update_id": message["message_id"], "message": message})

        def find_reply():
            return next((text for chat_id, text in self._replies[reply_count:] if chat_id == sender_id), None)

        return wait_for(find_reply, f"the reply to sender {sender_id}", 240)

    def _build_message(self, sender, chat_id, text):
        chat = {"id": chat_id, "type": "private"}
        return {"message_id": next(self._ids), "date": int(time.time()), "from": sender, "chat": chat, "text": text}
