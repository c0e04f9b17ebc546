import json
import tracemalloc
from pathlib import Path

import pytest
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._facts.stores import StoredChats
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._host.stores import chats, json_stream
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._host.stores.chats import read_chats

from .support import gateway_config


def stored(tmp_path, text):
    config = gateway_config(release="2026.7.35", env={"HOME": str(tmp_path)})
    store = Path(config.paths.state, "agents/main/sessions/sessions.json")
    store.parent.mkdir(parents=True)
    store.write_text(text)
    return config


def test_a_large_store_takes_a_fraction_of_its_size_to_read(tmp_path, monkeypatch):
    monkeypatch.setattr(json_stream, "_MAX_MEMBER", 50_000)  # A store of 249 MiB, to scale.
    entry = {"sessionId": "1", "skillsSnapshot": {"prompt": "🦞" + "x" * 5000, "skills": [{"name": "a"}] * 20}}
    sessions = {f"agent:main:{number}:é": entry for number in range(600)} | {"agent:main:last": {"execHost": "node"}}
    text = json.dumps(sessions, ensure_ascii=False, indent=2)
    config = stored(tmp_path, text)

    tracemalloc.start()
    found = read_chats(config)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert [key for _, key in found.by_key] == list(sessions)
    assert found.find(config, "agent:main:LAST").exec_host == "node"
    assert peak < len(text) / 2


@pytest.mark.parametrize(
    "text", ["", "[]", "{", '{"a": {}', '{"a": {},}', '{"a" {}}', "{1: {}}", "{} {}", '{"a":' * 10**5], ids=range(9)
)
def test_a_damaged_store_is_unknown(tmp_path, text):
    assert "sessions.json" in read_chats(stored(tmp_path, text)).problem


@pytest.mark.parametrize("text", ["{}", " {\r\n} \n"])
def test_an_empty_store(tmp_path, text):
    assert read_chats(stored(tmp_path, text)) == StoredChats()


def test_a_store_past_a_limit_is_refused(tmp_path, monkeypatch):
    config = stored(tmp_path, json.dumps({str(number): {"label": "x" * 500} for number in range(3)}))
    monkeypatch.setattr(chats, "_MAX_SESSIONS", 2)
    assert "over 2 sessions" in read_chats(config).problem
    monkeypatch.setattr(json_stream, "_MAX_MEMBER", 100)
    assert "an entry of over" in read_chats(config).problem
