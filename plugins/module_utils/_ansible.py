"""The bridge between Ansible and an operation. No other file of module_utils imports Ansible."""

from __future__ import annotations

import contextlib
import os
import pwd
import sys
import traceback
from collections.abc import Callable, Mapping
from typing import Any, NoReturn, TypeVar

from ansible.module_utils.basic import AnsibleModule

from . import _startup  # noqa: F401
from ._errors import SandboxError
from ._host.files import wrap_os_errors
from ._host.gateway.choice import Whereabouts, reaching_gateway
from ._host.identity import home_of
from ._openclaw.secrets import find_param_secrets, mask_secrets, redact_params, secrets_in
from ._steps.installation import Installation

Options = TypeVar("Options")

SHARED_OPTIONS: dict[str, dict[str, Any]] = {
    "state_dir": {"type": "str"},
    "config_path": {"type": "str"},
    "docker_host": {"type": "str"},
    "openclaw_bin": {"type": "str"},
    "openclaw_version": {"type": "str"},
    "gateway_container": {"type": "str"},
    "gateway_user": {"type": "str"},
    "env": {"type": "dict"},
    "quiet": {"type": "bool", "default": False},
}


class _RedactingModule(AnsibleModule):  # type: ignore[misc]
    """Hides secrets by key wherever Ansible echoes the parameters.

    Options such as `sandbox` mix secrets with values such as "all". With `no_log`, Ansible would mask each of those
    values wherever it occurs: in the task's result and, from ansible-core 2.22, in the output of the whole run.
    """

    def log(self, msg: str, log_args: Mapping[str, str] | None = None) -> None:
        if log_args is not None:  # Only the record of the invocation has them.
            log_args = {name: str(value) for name, value in redact_params(self.params, self.argument_spec).items()}
            msg = "Invoked with " + " ".join(f"{name}={value}" for name, value in log_args.items())
        super().log(msg, log_args)

    def exit_json(self, **result: Any) -> NoReturn:  # type: ignore[misc]
        super().exit_json(**self._add_invocation(result))

    def fail_json(self, msg: str, **result: Any) -> NoReturn:  # type: ignore[misc]
        super().fail_json(**self._add_invocation({**result, "msg": msg}))

    def _add_invocation(self, result: dict[str, Any]) -> Any:
        return _printable({**result, "invocation": {"module_args": redact_params(self.params, self.argument_spec)}})


def run_module(
    operation: Callable[[Installation, Options], dict[str, Any]],
    options_class: Callable[..., Options],
    options: Mapping[str, Mapping[str, Any]],
    *,
    read_only: bool = False,
) -> None:
    """Call `operation` with the module's own options, and exit with its result or its error."""
    module = _RedactingModule(argument_spec={**SHARED_OPTIONS, **options}, supports_check_mode=True)
    params, installation = module.params, None
    notes: list[str] = []
    common: dict[str, Any] = {"notes": notes} if params["quiet"] else {}
    warn = notes.append if params["quiet"] else module.warn
    with contextlib.ExitStack() as stack:
        try:
            _check_system()
            _check_numbers(params, options)
            with wrap_os_errors("find the gateway"):
                gateway = stack.enter_context(reaching_gateway(_get_connection_options(params)))
            installation = Installation(gateway, module.check_mode, warn, params["docker_host"])
            result = operation(installation, options_class(**{name: params[name] for name in options}))
        except SandboxError as error:
            outcome = "failed" if error.results.get("changed") or error.results.get("rolled_back") else "refused"
            result = {**error.results, "failed": True, "msg": str(error), "outcome": outcome}
        except Exception as error:  # noqa: BLE001 (Ansible's own handler would not mask the config's secrets)
            result = _describe_exception(error, params, installation)
            result["changed"] = not (read_only or module.check_mode)
    if result.get("failed"):
        module.fail_json(**result, **common)
    module.exit_json(**result, **common)


def _describe_exception(
    error: Exception, params: Mapping[str, Any], installation: Installation | None
) -> dict[str, Any]:
    """Return the task result for an exception that no operation handles. The host's state is then unknown."""
    secrets = find_param_secrets(params)
    with contextlib.suppress(Exception):  # Reading the config may be what raised `error`.
        secrets |= secrets_in(installation.document.value) if installation else set()
    cause = mask_secrets(f"{type(error).__name__}: {error}", secrets).rstrip(".")
    formatted_traceback = mask_secrets(traceback.format_exc(), secrets)
    return {
        "failed": True,
        "outcome": "failed",
        "msg": f"Unexpected {cause}. The task may be partly done. Run it with -vvv for the traceback.",
        "exception": formatted_traceback,
        "traceback": formatted_traceback,  # Ansible drops `exception` unless DISPLAY_TRACEBACK is set.
    }


def _get_connection_options(params: Mapping[str, Any]) -> Whereabouts:
    return Whereabouts(
        env=_environment(params),
        docker_host=params["docker_host"],
        program=params["openclaw_bin"],
        version=params["openclaw_version"],
        container=params["gateway_container"],
    )


def _check_numbers(params: Mapping[str, Any], options: Mapping[str, Mapping[str, Any]]) -> None:
    """Ansible accepts a boolean for an int, so `trash_days: false` would mean 0."""
    for name, spec in options.items():
        if spec["type"] == "int" and isinstance(params[name], bool):
            raise SandboxError(f"{name} is {str(params[name]).lower()}, and nothing was changed. Give a number.")


def _check_system() -> None:
    if sys.platform != "linux" or not os.path.exists("/proc/self/stat"):
        raise SandboxError(
            f"This collection needs Linux with /proc mounted, to see whether the gateway runs. This host "
            f"({sys.platform}) does not have that, so nothing was read or changed. Leave it out of the inventory."
        )


def _environment(given: Mapping[str, Any]) -> dict[str, str]:
    chosen = {"OPENCLAW_STATE_DIR": given["state_dir"], "OPENCLAW_CONFIG_PATH": given["config_path"]}
    if not os.environ.get("HOME"):
        os.environ["HOME"] = pwd.getpwuid(os.geteuid()).pw_dir
    env = {"HOME": home_of(given["gateway_user"])} if given["gateway_user"] else {}
    env.update((str(name), str(value)) for name, value in (given["env"] or {}).items() if value is not None)
    return {**env, **{name: value for name, value in chosen.items() if value}}


def _printable(value: Any) -> Any:
    """Plain values for Ansible, which refuses enums, and the bytes other than UTF-8 that names and configs may hold."""
    if isinstance(value, dict):
        return {_printable(key): _printable(inner) for key, inner in value.items()}
    if isinstance(value, (list, tuple)):
        return [_printable(inner) for inner in value]
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value
