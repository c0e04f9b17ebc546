"""report.yml on a troubled fleet, with its page in a real browser."""

import io
import json
import shutil
import unicodedata

from playwright.sync_api import sync_playwright
from pypdf import PdfReader

from tests import cases
from tests.lab.fleet import inventory, local_variables, playbook, rows, unreachable
from tests.lab.tools import CACHE, OLDEST, run

from .support import SMALL

HOSTILE = "agent:main:<script>document.title='run'</script><img src=x>{{ 6 * 7 }}{% raw %}"
AGENTS = [f"bot{number}" for number in range(45)]


def test_the_report(new_host, tmp_path):
    good, large, bad, broken = (new_host(OLDEST) for _ in range(4))
    good.configure({"mode": "all", "scope": "session", "docker": SMALL}).module("container", sessions=[HOSTILE])
    large.configure({"mode": "all"}).write("sandboxes/agent-main-f331f052/closed/file", "x").parent.chmod(0)
    large.run("truncate", "--size=5G", large.state / "sandboxes/agent-main-f331f052/data")
    large.write("sandbox-trash/1-a/tree/file", "x" * 2048)
    large.write("sandbox-trash/1-a/entry.json", json.dumps({"format": 1, "origin": "/s/a", "trashedAtMs": 1}))
    roster = [{"id": name, "sandbox": {"mode": "off"}} for name in AGENTS]
    bad.configure({"mode": "all"}, agents={"list": roster}, tools={"elevated": {"allowFrom": {"telegram": ["1"]}}})
    broken.write("openclaw.json", cases.MISSPELT)
    crashing = good.write("python", "#!/bin/sh\necho 'ImportError: no encodings, key hunter2-secret' >&2; exit 1\n")
    crashing.chmod(0o755)
    sound = local_variables(good)
    fleet = {
        **{
            name: local_variables(host)
            for name, host in {"good": good, "large": large, "bad": bad, "broken": broken}.items()
        },
        "lost": {**unreachable(), "openclaw_sandbox_profile": "team"},
        "misspelt": {**sound, "openclaw_sandbox_profile": "prod"},
        "undefined": {**sound, "openclaw_sandbox_settings": "{{ limits }}"},
        "crashing": {
            **sound,
            "ansible_python_interpreter": crashing,
            "openclaw_environment": {"K": "hunter2-secret", "FLAG": "1"},
        },
    }
    hosts, folder = inventory(fleet), tmp_path / "openclaw-report"

    output = playbook("report", "-i", hosts, "--check", cwd=tmp_path)

    assert ("changed=1" in output, str(folder / "report.html") in output) == (False, True)
    assert (rows(output)["compliant"], rows(output)["not compliant"]) == ("2  good, large", "1  bad")
    check_json({host["name"]: host for host in json.loads((folder / "report.json").read_text())["hosts"]})
    assert "hunter2" not in output + "".join(path.read_text() for path in folder.iterdir())
    run("sh", "-c", '"$0" check metrics < "$1"', CACHE / "prometheus/usr/bin/promtool", folder / "report.prom")
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for check in (check_screen, check_filters, check_paper, check_phone):
            page.goto((folder / "report.html").as_uri())
            check(page)

    whole = (folder / "report.json").read_bytes()
    strict = ["-i", hosts, "-e", "openclaw_report_fail_on_noncompliance=true"]
    assert "This report is partial" in playbook("report", *strict, "--limit", "good", cwd=tmp_path)
    playbook("report", *strict, "--limit", "misspelt,lost", cwd=tmp_path, fails=True)
    assert json.loads((folder / "report-partial.json").read_text())["summary"]["unknown"] == 2
    assert (folder / "report.json").read_bytes() == whole


def check_json(hosts):
    causes = {
        "misspelt": "got: prod",
        "undefined": "'limits' is undefined",
        "crashing": "status 1: ImportError: no encodings",
    }
    assert [name for name, words in causes.items() if words not in hosts[name]["error"]] == []
    assert (hosts["large"]["disk_bytes"], hosts["large"]["disk"]["at_least_bytes"]) == (None, (5 << 30) + 2048)
    assert (hosts["lost"]["status"], hosts["lost"]["profile"]) == ("unknown", "team")


def host_row(page, name):
    return page.locator(f'.host[data-name="{name}"]')


def opened(page, name):
    host_row(page, name).locator("> summary").click()
    return host_row(page, name).inner_text()


def check_screen(page):
    assert "agent-mode" in host_row(page, "bad").inner_text()
    assert "At least 5 GiB" in host_row(page, "large").inner_text()
    assert "Permission denied" in opened(page, "large")
    assert "agent:main" in host_row(page, "large").locator(".directories").inner_text()
    assert HOSTILE in opened(page, "good")
    assert (page.title(), page.locator("img").count(), page.locator("script").count()) == ("OpenClaw sandboxes", 0, 1)
    findings = opened(page, "bad").partition("Agents")[0]
    assert ("elevated-exec" in findings, "bot0" in findings, "bot44" in findings) == (True, True, False)
    assert page.locator('#causes [data-cause="no-memory-limit"]').count() == 1


def check_filters(page):
    def shown():
        return page.locator(".host:visible > summary > :first-child").all_inner_texts()

    page.select_option("[name=order]", "disk")
    assert shown()[0] == "large"
    page.select_option("[name=finding]", "elevated-exec")
    assert (shown(), page.locator("#causes [data-cause]:visible").count()) == (["bad"], 1)
    page.select_option("[name=finding]", "")
    page.select_option("[name=status]", "compliant")
    assert shown() == ["large", "good"]
    page.fill("[name=search]", "GOO")
    assert shown() == ["good"]


def check_paper(page):
    texts = [sheet.extract_text() for sheet in PdfReader(io.BytesIO(page.pdf())).pages]
    sheets = [" ".join(unicodedata.normalize("NFKC", text).split()) for text in texts]  # Some fonts join f and i.
    assert [name for name in AGENTS if f"Agent {name} has mode" not in " ".join(sheets)] == []
    assert all("Findings of bad" in sheet for sheet in sheets[1:] if " has mode off" in sheet)
    assert all(words in " ".join(sheets) for words in ("Findings of large", "Profile production Release 2026.2.26"))


def check_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    for name in ("bad", "good", "large"):
        opened(page, name)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    cells = host_row(page, "good").locator("summary > span, .agents td")
    labels = cells.evaluate_all("cells => cells.map(cell => getComputedStyle(cell, '::before').content)")
    assert (len(labels), "none" in labels) == (12, False)
