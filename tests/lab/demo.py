"""Shows one command running on the host before `production.yml`, and in a sandbox after."""

from .fleet import Server, inventory, playbook
from .hosts import Host

COMMAND = 'echo "$(hostname):$(pwd)"; cat private.txt || true'


def turn(host):
    print(f"\nThe agent runs: {COMMAND}", flush=True)
    output = host.local_turn(COMMAND).partition("OUTPUT ")[2]
    print(*(f"    {line}" for line in output.splitlines()[:2]), sep="\n")
    return output


def main():
    host = Host().configure()
    host.write("workspace/private.txt", "This file lies in the agent's workspace.\n")
    print(f"A lab host with OpenClaw {host.release}, reached over SSH.")
    before = turn(host)
    print("\n$ ansible-playbook playbooks/production.yml --diff", flush=True)
    print(playbook("production", "-i", inventory({"demo": Server().variables(host)}), "--diff"))
    after = turn(host)
    if "This file" not in before or ":/workspace" not in after or "This file" in after:
        raise SystemExit("The second command did not run in a sandbox.")
    print("\nThe same command now runs in a container, and cannot see the workspace.")


main()
