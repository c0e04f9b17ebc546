import os

import pytest
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._host.processes import Coprocess


@pytest.fixture
def start_shell(request):
    def start(script):
        coprocess = Coprocess(["sh", "-c", script], {"HOME": "/", "PATH": os.defpath})
        request.addfinalizer(coprocess.close)
        return coprocess

    return start


def test_one_process_answers_every_request(start_shell):
    coprocess = start_shell('count=0; while read -r line; do count=$((count + 1)); echo "$count $line"; done')
    assert [coprocess.request(line, 10).output for line in ("a", "é")] == ["1 a\n", "2 é\n"]


@pytest.mark.parametrize(
    ("script", "timeout", "cause"),
    [
        ("read line; echo no token >&2", 10, "no token"),
        ("echo no module >&2", 10, "no module"),
        ("sleep 60", 0.1, "timed out"),
    ],
)
def test_missing_response_is_failure_with_cause(start_shell, script, timeout, cause):
    response = start_shell(script).request("a", timeout)
    assert response.status == 1
    assert cause in response.errors
