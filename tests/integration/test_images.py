"""sandbox_image, and the host role around it, on an engine that starts empty."""

import os
import secrets

import pytest

from tests.lab import engines
from tests.lab.fleet import play
from tests.lab.images import BASE, BUSYBOX, IMAGE, TINY, write_image_archive
from tests.lab.places import LAB
from tests.lab.processes import ONLINE, spawn, wait_for
from tests.lab.tools import CACHE, LATEST, OLDEST, run

from .support import MAIN, container_id

RENAMED_IMAGE = "openclaw-sandbox:trixie-slim"


@pytest.fixture
def bare(new_host):
    host = new_host(OLDEST).configure()
    with engines.run_private_engine(host):
        yield host


def tags(host):
    return {tag for image in host.docker.images() for tag in image["RepoTags"] or ()} - {"<none>:<none>"}


def test_the_playbook_builds_the_image_before_it_touches_the_config(bare):
    before = bare.config()
    assert "changed=2" in play("production", bare, "--check")
    unusable = {"openclaw_sandbox_images": [{"name": IMAGE, "path": "/absent.tar"}]}
    assert "absent.tar" in play("production", bare, variables=unusable, fails=True)
    assert (bare.config(), tags(bare)) == (before, set())

    engines.add_image(BASE, bare.docker)
    variables = {"openclaw_sandbox_images": [{"name": IMAGE, "packages": ["make"]}]}
    play("production", bare, variables=variables)

    assert "/usr/bin/make" in bare.local_turn("command -v python3 && command -v make")
    assert tags(bare) == {BASE, IMAGE}
    assert "changed=0" in play("production", bare, variables=variables)
    built = bare.module("image", packages="make")
    assert not built["changed"]
    assert bare.module("image", check_mode=True)["changed"]
    assert "no-such-package" in bare.module("image", packages=["no-such-package"], fails=True)["msg"]
    assert bare.docker.inspect_image(IMAGE)["Id"] == built["id"]


def test_an_image_that_fails_its_proof_does_not_get_the_name(bare):
    good, bad = bare.home / "good.tar", bare.home / "bad.tar"
    write_image_archive(good, f"{bare.name}:latest")
    write_image_archive(bad, f"{bare.name}:latest", BUSYBOX)

    assert "no python3" in bare.module("image", name=bare.name, path=bad, fails=True)["msg"]
    assert tags(bare) == set()
    loaded = bare.module("image", name=bare.name, path=good)
    assert not bare.module("image", name=bare.name, path=good)["changed"]
    bare.module("image", name=bare.name, path=bad, force=True, fails=True)
    assert bare.docker.inspect_image(bare.name)["Id"] == loaded["id"]
    newer_id = write_image_archive(good, f"{bare.name}:latest", labels={"variant": "newer"})
    assert bare.module("image", name=bare.name, path=good, check_mode=True)["changed"]
    assert bare.module("image", name=bare.name, path=good)["id"] == newer_id
    assert "not built by us" in bare.module("image", name=bare.name, packages=["make"], fails=True)["msg"]
    assert "not the name of" in bare.module("image", packages=["make; reboot"], fails=True)["msg"]


def test_pulling(bare):
    folder = LAB / f"registry-{bare.name}"
    folder.mkdir()
    (folder / "config").write_text(
        f"version: 0.1\nstorage: {{filesystem: {{rootdirectory: {folder}}}}}\nhttp: {{addr: '127.0.0.1:0'}}\n"
    )
    registry = spawn([*ONLINE, CACHE / "registry/usr/bin/docker-registry", "serve", folder / "config"], folder / "log")
    try:
        address = wait_for(lambda: (folder / "log").read_text().partition("listening on ")[2].partition('"')[0], "it")
        name = f"{address}/sandbox:1"

        def push_image(**labels):
            image_id = write_image_archive(folder / "image.tar", name, labels=labels)
            run("docker", "load", "--input", folder / "image.tar")
            run("docker", "push", name)
            return image_id

        first_id = push_image(variant="first")
        assert bare.module("image", name=name)["id"] == first_id
        assert "Cannot pull" in bare.module("image", name=f"{address}/absent", fails=True)["msg"]

        push_image(variant="second")
        bare.module("image", base=name, force=True)
        assert bare.docker.inspect_image(IMAGE)["Config"]["Labels"]["variant"] == "second"
    finally:
        registry.terminate()


def test_the_next_run_clears_up_after_a_killed_one(bare):
    archive = bare.home / "image.tar"
    write_image_archive(archive)
    bare.docker.load_image(archive.read_bytes())
    killed = bare.module_process("image", path=archive, force=True)
    wait_for(lambda: bare.docker.containers(all=True), "the trial container", pause=0)
    killed.kill()
    killed.communicate()
    abandoned, in_use = (f"{bare.uid}-{pid}" for pid in (killed.pid, os.getpid()))
    for owner in (abandoned, in_use):
        bare.docker.tag(IMAGE, "localhost/openclaw-ops-trial", owner)

    bare.module("rollout", profile="production")

    assert (bare.docker.containers(all=True), tags(bare)) == ([], {IMAGE, f"localhost/openclaw-ops-trial:{in_use}"})


def test_a_prune_removes_the_images_that_we_replaced_once_they_are_unused(bare):
    engines.add_image(TINY, bare.docker)
    old = bare.configure({"mode": "all"}).module("image", base=TINY)["id"]
    user = bare.docker.create_container(old, "true")
    theirs = bare.docker.commit(bare.docker.create_container(TINY, "true"))["Id"]
    bare.module("image", base=TINY, packages=["tar"])
    assert bare.module("prune")["removed"] == []
    bare.docker.remove_container(user)

    preview, result = bare.module("prune", check_mode=True), bare.module("prune")

    assert preview["removed"] == result["removed"] == [{"kind": "image", "name": old, "reason": "replaced"}]
    assert {old, theirs} & {image["Id"] for image in bare.docker.images()} == {theirs}


@pytest.fixture
def renamed_release():
    """A copy of the latest release whose default image is RENAMED_IMAGE."""
    directory = LAB / f"renamed-{secrets.token_hex(3)}"
    for name in ("merged", "upper", "work"):
        (directory / name).mkdir(parents=True)
    layers = f"lowerdir={CACHE}/openclaw-{LATEST},upperdir={directory}/upper,workdir={directory}/work"
    run("mount", "-t", "overlay", "-o", layers, "renamed", directory / "merged")
    bundles = run("grep", "-rlF", IMAGE, directory / "merged/node_modules/openclaw/dist")
    run("sed", "-i", f"s/{IMAGE}/{RENAMED_IMAGE}/g", *bundles.split())
    return directory / "merged"


def test_renamed_default_image_is_built_for_new_host_and_leaves_upgraded_host_alone(new_host, renamed_release):
    def get_sandbox_image(host):
        [name] = host.create(MAIN)
        return host.docker.inspect_container(name)["Config"]["Image"]

    upgraded = new_host().configure()
    upgraded.module("rollout", profile="production")
    [name] = upgraded.create(MAIN)
    old_id = container_id(upgraded, name)
    upgraded.install(LATEST, renamed_release)

    assert not upgraded.module("rollout", profile="production")["changed"]
    assert (get_sandbox_image(upgraded), container_id(upgraded, name)) == (IMAGE, old_id)

    fresh = new_host().configure()
    fresh.install(LATEST, renamed_release)
    [default] = fresh.probe([{"call": "resolveSandboxConfigForAgent", "arguments": [{}, "main"]}])
    assert default["value"]["docker"]["image"] == RENAMED_IMAGE
    with engines.run_private_engine(fresh, online=False):
        engines.add_image(TINY, fresh.docker)
        fresh.docker.tag(TINY, "debian", "trixie-slim")  # No other base is within this engine's reach.

        play("production", fresh)

        assert get_sandbox_image(fresh) == RENAMED_IMAGE
        assert tags(fresh) == {TINY, "debian:trixie-slim", RENAMED_IMAGE}
