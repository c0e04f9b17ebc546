"""Reads the jobs that OpenClaw's scheduler has stored."""

from __future__ import annotations

import json
from typing import Any

from ..._errors import SandboxError
from ..._facts.stores import Job, StoredJobs
from ..._openclaw.gateway_config import GatewayConfig
from ..._openclaw.names import agent_id, agent_in
from ..._openclaw.paths import Paths
from ..._openclaw.values import get, items
from .. import files
from . import database

_MAX_SIZE = 32 * files.MIB


def read_jobs(config: GatewayConfig) -> StoredJobs:
    try:
        stored = _from_database(config.paths) if config.release.job_store == "sqlite" else _from_json(config)
    except SandboxError as error:
        return StoredJobs(problem=str(error))
    return StoredJobs(tuple(_job(entry) for entry in stored if get(entry, "enabled") is not False))


def _from_json(config: GatewayConfig) -> list[Any]:
    path = str(get(config.value, "cron", "store") or f"{config.paths.own_state}/cron/jobs.json")
    jobs = get(files.read_object(config.paths.locate_store(path), _MAX_SIZE), "jobs")
    return [job for _index, job in items(jobs)]


def _from_database(paths: Paths) -> list[Any]:
    if not database.exists(paths.database):
        return []
    with database.opened(paths.database) as connection:
        if not database.columns(connection, "cron_jobs"):
            return []
        try:
            return [json.loads(row[0]) for row in connection.execute("SELECT job_json FROM cron_jobs WHERE enabled")]
        except ValueError:
            raise SandboxError(f"A stored job in {paths.database} is damaged. Run `openclaw doctor`.") from None


def _job(entry: Any) -> Job:
    payload = get(entry, "payload")
    models = [get(payload, "model"), *(model for _index, model in items(get(payload, "fallbacks")))]
    agent = get(entry, "agentId") or agent_in(str(get(entry, "sessionKey") or ""))
    return Job(
        id=str(get(entry, "id")),
        agent=agent_id(str(agent)) if agent else None,
        in_main_session=get(entry, "sessionTarget") == "main",
        runs_command=get(payload, "kind") == "command" or get(entry, "schedule", "kind") in ("on-exit", "stream"),
        exec_host=get(entry, "toolsAllowExecTarget", "host"),
        models=tuple(model for model in models if isinstance(model, str)),
    )
