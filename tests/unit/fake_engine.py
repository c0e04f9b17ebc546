"""An engine in memory, in the place of the docker package's client."""

import itertools
import threading
import time
from types import SimpleNamespace

import docker
import requests


def refusal(status, words):
    return docker.errors.APIError(words, SimpleNamespace(status_code=status, url="", reason=""), words)


class FakeEngine:
    """Holds containers as `docker inspect` shows them, and counts how many of them exit at the same moment."""

    api_version = "1.41"
    base_url = "http+docker://localhost"

    def __init__(self, version="20.10.24"):
        self.release = version
        self.deadlocked = False
        self.by_id = {}
        self.jobs = {}  # The command lines at work in each container, by its id.
        self.changes = {}  # The paths written in each container's root filesystem, by its id.
        self.executions = {}
        self.exec_result = (0, b"")  # The exit status and the output of every exec.
        self.stream = []  # The events of every pull.
        self.system_info = {"MemTotal": 16 << 30, "MemoryLimit": True, "SwapLimit": True, "PidsLimit": True}
        self.most_exiting = self.most_removing = 0
        self._exiting = self._removing = 0
        self._lock = threading.Lock()
        self._ids = itertools.count(1)

    def install(self, monkeypatch):
        monkeypatch.setattr(docker, "APIClient", lambda **_options: self)
        return self

    def version(self):
        return {"Version": self.release, "Components": [{"Name": "Engine"}]}

    def info(self):
        return self.system_info

    def get(self, url, params, timeout):
        """Answer /system/df. API 1.52 added the `*Usage` fields, and 1.53 dropped the earlier ones."""
        assert url == f"{self.base_url}/v{self.api_version}/system/df"
        containers = [{"Id": identifier, "SizeRw": 4096 * len(paths)} for identifier, paths in self.changes.items()]
        if self.api_version < "1.53":
            usage = {"Containers": containers, "Volumes": None}
        else:
            usage = {"ContainerUsage": {"Items": containers} if params.get("verbose") else {}, "VolumeUsage": {}}
        return SimpleNamespace(raise_for_status=lambda: None, json=lambda: usage)

    def pull(self, name, stream, decode):
        return self.stream

    def networks(self, **_filters):
        if self.deadlocked:
            raise requests.ReadTimeout("Read timed out")
        return []

    def remove_network(self, name):
        raise refusal(404, "No such network")

    def images(self, filters):
        return []

    def inspect_image(self, name):
        return {"Id": f"sha256:{name}", "Config": {}}

    def create_container(self, image, command=(), name=None, **config):
        identifier, host_config = f"{next(self._ids):064x}", config.get("host_config", {})
        binds = [text.split(":") for text in host_config.get("Binds", ())]
        container = {
            "Id": identifier,
            "Name": name,
            "Image": f"sha256:{image}",
            "Created": int(time.time()),
            "State": {"Status": "created", "Pid": 0},
            "Config": {
                "Image": image,
                "User": config.get("user", ""),
                "WorkingDir": config.get("working_dir", ""),
                "Env": [f"{key}={value}" for key, value in config.get("environment", {}).items()],
                "Labels": config.get("labels", {}),
            },
            "HostConfig": host_config,
            "Mounts": [
                {"Type": "bind", "Source": bind[0], "Destination": bind[1], "RW": "ro" not in "".join(bind[2:])}
                for bind in binds
            ],
        }
        with self._lock:
            self._check_name_is_unused(name)
            self.by_id[identifier] = container
        return {"Id": identifier}

    def _check_name_is_unused(self, name):
        if name and any(container["Name"] == name for container in list(self.by_id.values())):
            raise refusal(409, f'Conflict. The container name "/{name}" is already in use')

    def diff(self, identifier):
        self._find(identifier)
        return [{"Kind": 1, "Path": path} for path in self.changes.get(identifier, ())] or None

    def exec_create(self, identifier, command):
        if self._find(identifier)["State"]["Status"] != "running":
            raise refusal(409, "Container is not running")
        execution = f"exec-{next(self._ids)}"
        self.executions[execution] = (identifier, command)
        return execution

    def exec_start(self, execution, stream):
        return [self.exec_result[1]]

    def exec_inspect(self, execution):
        return {"Running": False, "ExitCode": self.exec_result[0]}

    def containers(self, all, filters=None):
        return [
            {
                **container,
                "Names": [f"/{container['Name']}"],
                "Image": container["Config"]["Image"],
                "ImageID": container["Image"],
                "State": container["State"]["Status"],
                "Labels": container["Config"]["Labels"],
            }
            for container in list(self.by_id.values())
            if not filters or filters["label"] in container["Config"]["Labels"]
        ]

    def inspect_container(self, identifier):
        return self._find(identifier)

    def top(self, identifier, ps_args):
        jobs = [[str(pid), "0", str(pid), "S", line] for pid, line in enumerate(self.jobs.get(identifier, ()), 10)]
        return {"Processes": [["0", "0", "1", "S", "sleep infinity"], *jobs]}

    def rename(self, identifier, name):
        with self._lock:
            self._check_name_is_unused(name)
            self._find(identifier)["Name"] = name

    def start(self, identifier):
        self._find(identifier)["State"]["Status"] = "running"

    def pause(self, identifier):
        self._find(identifier)["State"]["Status"] = "paused"

    def stop(self, identifier, timeout):
        self._exit(self._find(identifier))

    def remove_container(self, identifier, v, force):
        if not force and self._find(identifier)["State"]["Status"] in ("running", "paused"):
            raise refusal(409, "You cannot remove a running container")
        self._exit(self._find(identifier))
        with self._lock:
            self._removing += 1
            self.most_removing = max(self.most_removing, self._removing)
        time.sleep(0.02)
        with self._lock:
            self._removing -= 1
        del self.by_id[identifier]

    def _find(self, identifier):
        if identifier not in self.by_id:
            raise refusal(404, "No such container")
        return self.by_id[identifier]

    def _exit(self, container):
        if container["State"]["Status"] not in ("running", "paused"):
            return
        with self._lock:
            self._exiting += 1
            self.most_exiting = max(self.most_exiting, self._exiting)
        time.sleep(0.005)
        with self._lock:
            self._exiting -= 1
        container["State"]["Status"] = "exited"
