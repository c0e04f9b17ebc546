---
namespace: openclaw_ops
name: sandbox
version: 2.0.0
readme: README.md
description: Roll out, audit and prune OpenClaw's sandboxes across a fleet.
authors:
  - The openclaw_ops.sandbox contributors
license:
  - MIT
tags: [security, linux, docker, podman, openclaw, sandbox]
dependencies: {}
build_ignore:
  - ".*"
  - "*/__pycache__"
  - Makefile
  - benchmarks
  - changelogs/.plugin-cache.yaml
  - dist
  - extensions
  - openclaw-export
  - openclaw-report
  - playbooks/collections
  - pyproject.toml
  - tests/*.py
  - tests/integration
  - tests/lab
  - tests/unit
  - tools
