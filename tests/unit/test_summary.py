"""The table with which a playbook ends."""

from ansible_collections.openclaw_ops.sandbox.plugins.plugin_utils._outcomes import HostResult
from ansible_collections.openclaw_ops.sandbox.plugins.plugin_utils._screen import Screen
from ansible_collections.openclaw_ops.sandbox.plugins.plugin_utils._summaries import prune_summary, rollout_summary

EXEC = {"key": "tools.exec.host", "message": "Commands run on the gateway.", "fix": "Remove the key."}


def summary(write, results, *, whole=False):
    screen = Screen("Title", whole=whole)
    write(screen, [HostResult(f"gateway{number}.example.com", result) for number, result in enumerate(results)])
    return str(screen)


def mixed(number):
    return [
        {"changed": False},
        {"changed": True, "replaced": [{}] * 3, "gateway": {"restarted": True}, "notes": ["Sessions lose web_search."]},
        {"outcome": "refused", "findings": [EXEC], "msg": "Refused."},
        {"outcome": "failed", "msg": f"Cannot write /home/user{number}/config. Mend that."},
        {"outcome": "unreachable", "msg": f"No route to 10.0.0.{number}."},
    ][number % 5]


def test_500_hosts_fit_a_screen_with_each_cause_once():
    text = summary(rollout_summary, [*map(mixed, range(495)), *[{}] * 5])
    rows = [line.split() for line in text.splitlines()]
    assert len(rows) <= 40
    assert max(map(len, text.splitlines())) <= 120
    assert [row[:2] for row in rows[2:7]] == [
        [name, "99"] for name in ("unchanged", "changed", "refused", "failed", "unreachable")
    ]
    assert (rows[7][:3], rows[9][:2], rows[10][:2]) == (
        ["not", "attempted", "5"],
        ["restarts", "99"],
        ["replaced", "297"],
    )
    assert [text.count(words) for words in ("Remove the key.", "Cannot write", "No route", "web_search")] == [1] * 4


def test_whatever_is_cut_shows_when_asked_for():
    results = [{"outcome": "failed", "msg": f"Cause {'x' * number}."} for number in range(1, 30)]
    short, whole = (summary(rollout_summary, results, whole=whole) for whole in (False, True))
    assert (short.count("Cause x") < 10, "-v" in short, whole.count("Cause x"), "-v" in whole) == (
        True,
        True,
        29,
        False,
    )


def test_a_hosts_words_cannot_steer_the_terminal():
    assert "\x1b" not in summary(rollout_summary, [{"outcome": "failed", "msg": "Key \x1b[2J is wrong."}])


def test_a_prune_is_summed_up_by_reason_and_never_by_sandbox():
    removed = [{"kind": "container", "name": f"sbx-{number}", "reason": "idle"} for number in range(3)]
    kept = [{"kind": "directory", "name": "sbx-9", "reason": "holds-work"}]
    text = summary(prune_summary, [{"changed": True, "removed": removed, "kept": kept, "freed_bytes": 1 << 29}] * 2)
    assert all(words in text for words in ("containers: 6 idle", "directories: 2 holds-work", "freed: 1 GiB"))
    assert "sbx-" not in text


def test_a_few_hosts_each_get_their_own_note_and_many_share_one():
    results = [{"changed": True, "notes": [f"The files stay in /home/user{number}."]} for number in range(50)]
    assert [summary(rollout_summary, results[:count]).count("The files stay") for count in (3, 50)] == [3, 1]
