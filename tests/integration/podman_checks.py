"""What must hold on each release of Podman."""

import json

from tests.lab.images import IMAGE

PROXY = "http://someone:hunter2@127.0.0.1:9"
HARDENED = {
    "tmpfs": ["/tmp:size=8m,noexec", "/scratch"],
    "ulimits": {"nofile": "512:1024"},
    "extraHosts": ["db:127.0.0.2"],
    "env": {"A": "1"},
}
WEAKENINGS = {
    "capDrop": ("ALL", "NET_RAW"),
    "tmpfs": ("/tmp:size=8m,noexec", "/tmp:size=8m"),
    "ulimits": ("nofile=512:1024", "nofile=2048:2048"),
}


def comparable(details):
    """All but what differs between any two containers."""
    config = {**details["Config"], "Hostname": None, "CreateCommand": None, "Annotations": None}
    config["Env"] = sorted(entry for entry in config["Env"] if not entry.startswith("HOSTNAME="))
    config["Labels"] = {**config["Labels"], "openclaw.createdAtMs": None}
    host_config = {**details["HostConfig"], "Binds": sorted(details["HostConfig"]["Binds"]), "Annotations": None}
    host_config["LogConfig"] = host_config["LogConfig"]["Type"]
    host_config["OomScoreAdj"] = None  # It comes from whoever starts the container.
    return {**config, **host_config, "BoundingCaps": details["BoundingCaps"]}


def check_parity_and_drift(module, podman):
    """OpenClaw has just made the main agent's sandbox with HARDENED, and Podman's service has PROXY."""
    [sandbox] = module("info")["sandboxes"]
    name = sandbox["name"]
    [theirs] = json.loads(podman("inspect", name))
    assert (sandbox["drift"], sandbox["busy"]) == ([], False)

    podman("rm", "--force", "--time=0", name)
    result = module("container", agents=["main"])
    assert comparable(json.loads(podman("inspect", name))[0]) == comparable(theirs)
    assert "hunter2" not in json.dumps(result) + podman("exec", name, "env")

    call = theirs["Config"]["CreateCommand"][1:]
    at = call.index("--env-file")
    call[at : at + 2] = ["--env=A=1", f"--env=https_proxy={PROXY}"]
    podman("rm", "--force", "--time=0", name)
    podman(*(dict(WEAKENINGS.values()).get(word, word) for word in call))
    result = module("info")
    assert [drift["setting"] for drift in result["sandboxes"][0]["drift"]] == [*WEAKENINGS, "env"]
    assert "hunter2" not in json.dumps(result)


def check_setting_aside(module, podman):
    """Podman makes other mount points than Docker, which must not pass for an agent's files."""
    podman("create", "--name=plain", IMAGE, "true")
    podman("commit", "--change=VOLUME=/data", "plain", "localhost/with-volume")
    podman("rm", "plain")
    module("config", sandbox={"docker": {"readOnlyRoot": False, "image": "localhost/with-volume"}})
    as_root = ["--user=0"]
    for options, command, kept in (([], "true", 0), (as_root, "touch /etc/mine", 1), ([], "touch /data/mine", 2)):
        [made] = module("container", agents=["main"], force=True)["sandboxes"]
        podman("exec", *options, made["name"], *command.split())
        module("container", agents=["main"], state="absent", force=True)
        assert len(module("info")["set_aside"]) == len(podman("volume", "ls", "--quiet").split()) == kept
