"""Whether the gateway has loaded the config.

The logs are what each release wrote for one series of edits, less the fields that name files and the host.
"""

import json
import os
from dataclasses import replace
from pathlib import Path

import pytest
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._facts.gateway import (
    ConfigAnswer,
    Evidence,
    LoadSigns,
    LoadState,
    Outcome,
    ReloadEvent,
)
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._facts.record import ConfirmedLoad
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._host import files
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._host.clock import iso
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._host.gateway import logs
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.includes import ConfigDocument, Source
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.times import DAY, HOUR, MINUTE
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._policy.load import (
    config_hash,
    judge_load,
    settings_hash,
)

from .support import NOW, gateway_config, running

LATEST, STABLE, NO_RELOAD, OLDEST = "2026.9.6", "2026.7.35", "2026.6.35", "2026.2.26"
LOADED, NOT_LOADED, REJECTED, UNKNOWN = LoadState
HIDDEN = "__OPENCLAW_REDACTED__"


def edit_in_log(release, *words):
    """The lines that a release logged about one edit: the first edit whose lines have all these words."""
    edits = []
    for line in (Path(__file__).parent / f"logs/{release}.jsonl").read_text().splitlines():
        if "change detected" in line or "invalid config" in line:
            edits.append([])
        edits[-1].append(line)
    return next(lines for lines in edits if all(word in "".join(lines) for word in words))


def logged(path, lines, at):
    path.parent.mkdir(exist_ok=True)
    with path.open("a") as log:
        log.writelines(json.dumps({**json.loads(line), "time": iso(at)}) + "\n" for line in lines)


def judge(config, *, changed=NOW - HOUR, last=None, process=None, **signs):
    document = ConfigDocument("c", {"c": Source("", config.value)}, config.value)
    return judge_load(config, process or running(config).process, LoadSigns(document, changed, **signs), last, NOW)


def confirmed(config, start=NOW - DAY):
    return ConfirmedLoad(start, config_hash(config.value), settings_hash(config.value), LATEST, Evidence.LOG, NOW - 9)


@pytest.mark.parametrize(
    ("release", "words", "state"),
    [
        (LATEST, "sandbox.mode", LOADED),
        (STABLE, "sandbox.mode", LOADED),
        (OLDEST, "sandbox.mode", LOADED),
        (NO_RELOAD, "sandbox.mode", NOT_LOADED),
        (NO_RELOAD, "hot reload applied", LOADED),
        *((release, "reload failed", REJECTED) for release in (STABLE, NO_RELOAD, OLDEST)),
        *((release, "invalid config", REJECTED) for release in (LATEST, STABLE, NO_RELOAD, OLDEST)),
        *((release, "reload disabled", NOT_LOADED) for release in (LATEST, STABLE, NO_RELOAD, OLDEST)),
        *((release, "requires gateway restart", NOT_LOADED) for release in (LATEST, STABLE, NO_RELOAD, OLDEST)),
    ],
)
def test_what_the_real_logs_show(tmp_path, release, words, state):
    config, changed = gateway_config(release=release, logging={"file": str(tmp_path / "a.log")}), NOW - HOUR
    logged(tmp_path / "a.log", edit_in_log(release, "hot reload applied"), changed - 9000)
    logged(tmp_path / "a.log", edit_in_log(release, words), changed + 600)
    assert judge(config, events=logs.reload_events(running(config).process, config, changed)).state is state


@pytest.fixture
def default_logs(tmp_path):
    """The folder of the gateway's logs, and a way to get what they say of a change."""

    def outcomes(changed, profile="default", neighbours=()):
        config = gateway_config(release=STABLE)
        environment = {"TMPDIR": str(tmp_path), "OPENCLAW_PROFILE": profile}
        process = running(config, environment=environment, neighbours=neighbours).process
        return [event.outcome for event in logs.reload_events(process, config, changed)]

    return tmp_path / f"openclaw-{os.geteuid()}", outcomes


def test_a_rejection_in_an_earlier_days_log_still_counts(default_logs):
    folder, outcomes = default_logs
    logged(folder / "openclaw-2024-10-03.log", edit_in_log(STABLE, "invalid config"), NOW - DAY + 600)
    (folder / "openclaw-2024-10-04.log").write_text('{"1": "said gateway/reload config change detected"}\n{"cut')
    assert outcomes(NOW - DAY) == [Outcome.REJECTED]


def test_another_profiles_log_is_no_evidence(default_logs):
    folder, outcomes = default_logs
    logged(folder / "openclaw-work-2024-10-04.log", edit_in_log(STABLE, "sandbox.mode"), NOW + 600)
    assert (outcomes(NOW), outcomes(NOW, "work")) == ([], [Outcome.DETECTED])


@pytest.mark.parametrize(
    ("ours_later_by", "lines_after_theirs", "ours"),
    [(-200, [600], 0), (200, [600], 0), (5000, [600, 5600], 1), (-5000, [-4400, 600], 1)],
)
def test_in_a_shared_log_a_line_counts_only_if_it_cannot_be_a_neighbours(
    default_logs, tmp_path, ours_later_by, lines_after_theirs, ours
):
    folder, outcomes = default_logs
    neighbour = tmp_path / "neighbour.json"
    neighbour.write_text("{}")
    theirs = files.last_change([str(neighbour)])
    for delay in lines_after_theirs:
        logged(folder / "openclaw-2024-10-04.log", edit_in_log(STABLE, "sandbox.mode"), theirs + delay)
    assert len(outcomes(theirs + ours_later_by, neighbours=(str(neighbour),))) == ours


def test_time_alone_is_no_evidence():
    assert judge(gateway_config(release=STABLE, logging={"level": "warn"})).state is UNKNOWN


def test_a_change_that_was_only_just_detected_may_still_fail():
    assert judge(gateway_config(release=STABLE), events=(ReloadEvent(NOW - 50, Outcome.DETECTED, ""),)).by is None


def test_a_start_is_evidence_for_a_file_that_was_there_before_the_process():
    config = gateway_config()
    process = running(config).process
    assert judge(config, changed=process.launched - 1).by is Evidence.START
    assert judge(config, changed=process.launched + 1).state is UNKNOWN
    restarted_in_place = replace(process, started=NOW - MINUTE)
    assert judge(config, process=restarted_in_place).by is Evidence.START


def test_a_recorded_load_stands_while_the_start_and_the_config_match():
    config, other = gateway_config(), gateway_config({"mode": "off"})
    stamped = gateway_config(meta={"lastTouchedVersion": LATEST})
    assert judge(stamped, last=confirmed(config)).recorded
    assert judge(config, last=confirmed(config, start=NOW - 2 * DAY)).state is UNKNOWN
    assert judge(config, last=confirmed(other), changed=0).state is UNKNOWN
    put_back = (ReloadEvent(NOW - 1, Outcome.DEFERRED, ""),)
    assert judge(config, last=confirmed(config), events=put_back).state is NOT_LOADED


@pytest.mark.parametrize(
    ("ours", "theirs", "believed"),
    [
        ({"env": {"A": "new"}}, {"env": {"A": "new"}}, True),
        ({"env": {"A": "new"}}, {"env": {"A": "old"}}, False),
        ({"setupCommand": "new"}, {"setupCommand": "old"}, False),
        ({"env": {"MY_TOKEN": "new"}}, {"env": {"MY_TOKEN": HIDDEN}}, False),
    ],
)
def test_a_cached_answer_confirms_no_change_that_it_does_not_show(ours, theirs, believed):
    config, shown = gateway_config({"docker": ours}), gateway_config({"docker": theirs}).value
    assert (judge(config, answer=ConfigAnswer(True, shown, shown)).by is Evidence.ANSWER) is believed


def test_an_answer_with_hidden_values_counts_once_it_is_known_to_be_fresh():
    config = gateway_config({"docker": {"env": {"MY_TOKEN": "new"}}}, ui={"a": 1})
    shown = gateway_config({"docker": {"env": {"MY_TOKEN": HIDDEN}}}, ui={"a": 1}).value
    answer, noticed = ConfigAnswer(True, shown, shown), (ReloadEvent(NOW, Outcome.DETECTED, ""),)
    same_secrets = replace(confirmed(config), config_hash="before an edit elsewhere")
    assert judge(config, answer=answer, events=noticed).by is Evidence.ANSWER
    assert judge(config, answer=answer, last=same_secrets).by is Evidence.ANSWER
    assert judge(config, answer=replace(answer, applied=False), events=noticed).state is NOT_LOADED
