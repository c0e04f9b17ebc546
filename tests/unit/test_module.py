"""The boundary between Ansible and an operation: hidden secrets, and unexpected exceptions."""

import json
import syslog

import pytest
from ansible.module_utils.testing import patch_module_args
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._ansible import run_module

OPTIONS = {
    "sandbox": {"type": "dict"},
    "agents": {"type": "dict"},
    "restart_command": {"type": "str"},
    "days": {"type": "int"},
}
SECRET_PARAMS = {
    "sandbox": {"mode": "all", "Docker.Env": {"A": "canary-1"}, "docker": {"setupCommand": "canary-2"}},
    "agents": {"main": {"docker": {"env": {"B": "canary-3"}}}, "other": {"docker": "canary-4"}},
    "restart_command": "canary-5",
    "env": {"TOKEN": "canary-6"},
}


@pytest.fixture
def run_operation(capsys, monkeypatch, tmp_path):
    """Return a function that runs an operation as a module, and returns its result and its syslog messages."""
    monkeypatch.setattr("os.environ", {"HOME": str(tmp_path), "PATH": ""})
    messages = []
    monkeypatch.setattr(syslog, "syslog", lambda _priority, message: messages.append(message))

    def run(operation, **params):
        arguments = {"_ansible_inject_invocation": True, "openclaw_bin": "/bin/true", **params}
        with patch_module_args(arguments), pytest.raises(SystemExit):
            run_module(operation, dict, OPTIONS)
        return json.loads(capsys.readouterr().out), messages

    return run


@pytest.mark.parametrize("extra", [{}, {"misspelt": "canary-7"}, {"sandbox": ["canary-8"]}, {"agents": "canary-9"}])
def test_secrets_are_hidden_in_result_and_syslog(run_operation, extra):
    result, messages = run_operation(lambda *_: {"changed": False}, **{**SECRET_PARAMS, **extra})
    assert result.get("failed", False) is bool(extra)
    assert "canary" not in json.dumps([result, messages])


def test_ordinary_values_are_neither_hidden_nor_registered_as_secrets(run_operation):
    result, [message] = run_operation(lambda *_: {"text": "install main"}, **SECRET_PARAMS)
    assert result["text"] == "install main"
    assert result["invocation"]["module_args"]["sandbox"]["mode"] == "all"
    assert "_ansible_new_secrets" not in result
    assert "'mode': 'all'" in message


@pytest.mark.parametrize("error", [KeyError("canary-6 row"), OSError(5, "canary-6 row")], ids=["KeyError", "OSError"])
def test_unexpected_exception_is_named_and_may_have_changed_host(run_operation, error):
    def raise_error(*_):
        raise error

    result, _ = run_operation(raise_error, **SECRET_PARAMS)

    assert f"Unexpected {type(error).__name__}" in result["msg"]
    assert "******** row" in result["msg"]
    assert "raise_error" in result["traceback"]
    assert (result["outcome"], result["changed"]) == ("failed", True)
    assert "canary" not in json.dumps(result)


@pytest.mark.parametrize("value", [True, False])
def test_boolean_for_number_is_refused(run_operation, value):
    result, _ = run_operation(lambda *_: {"changed": True}, days=value)
    assert result["outcome"] == "refused"
    assert f"days is {str(value).lower()}" in result["msg"]
