import pytest
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._host.engine.activity import work_among
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._host.processes import Process

# Each process is its id, its parent's, its session and its command line.
STARTS = {
    "bare": [(1, 0, 1, "sleep infinity")],
    "init": [(1, 0, 1, "/sbin/docker-init -- sleep infinity"), (7, 1, 1, "sleep infinity")],
    "two inits": [
        (1, 0, 1, "/sbin/docker-init -- tini -g -- sleep infinity"),
        (7, 1, 1, "tini -g -- sleep infinity"),
        (8, 7, 1, "sleep infinity"),
    ],
    "an init that begins a session": [(1, 0, 1, "dumb-init sleep infinity"), (7, 1, 7, "sleep infinity")],
    "a wrapper with a helper": [
        (1, 0, 1, "/bin/sh /entry.sh sleep infinity"),
        (7, 1, 1, "socat a b"),
        (8, 1, 1, "sleep infinity"),
        (9, 7, 9, "socat child"),
    ],
    "a wrapper that ignores its arguments": [(1, 0, 1, "tail -f /dev/null")],
}


@pytest.mark.parametrize("start", STARTS.values(), ids=STARTS)
@pytest.mark.parametrize(
    "work",
    [[], [(20, 1, 19, "sleep infinity")], [(20, 1, 20, "server"), (21, 20, 20, "worker")], [(20, 0, 20, "sh -c make")]],
    ids=["idle", "left behind", "a daemon", "a command"],
)
def test_the_start_command_is_no_work_and_all_else_is(start, work):
    assert work_among([Process(*row) for row in (*start, *work)]) == work
