"""Configs as operators have them, by the trap that each sets."""

COMMENTED = """\
// Workshop gateway. Talk to the on-call first.
{
  gateway: { mode: 'local', auth: { mode: "token", token: "${GATEWAY_TOKEN}" } },
  agents: {
    defaults: {
      /* 沙箱：暂时关闭 */
      sandbox: { mode: "off", scope: 'agent', }, // for now
    },
  },
  meta: { lastTouchedVersion: "2026.9.6" },
}
"""  # noqa: RUF001
COMMENTED_AFTER = COMMENTED.replace(
    """mode: "off", scope: 'agent', }""", """mode: "all", scope: 'agent', workspaceAccess: "none", }"""
)
_PROFILE_DOCKER = 'image: "openclaw-sandbox:bookworm-slim", pidsLimit: 512, memory: "2g", memorySwap: "2g"'
COMMENTED_ROLLED_OUT = (
    COMMENTED_AFTER.replace('"none", }', f'"none", docker: {{ {_PROFILE_DOCKER} }}, }}').removesuffix("}\n")
    + """\
  tools: {
    codeMode: {
      enabled: "auto",
      executor: "quickjs",
    },
  },
}
"""
)

INCLUDING = '{ gateway: { mode: "local" }, agents: { $include: "./agents.json5" } }\n'
INCLUDED = '// The agents.\n{ defaults: { sandbox: { mode: "non-main", workspaceAccess: "rw" } } }\n'

DIRECT_MESSAGES = '{ channels: { telegram: { botToken: "${TELEGRAM_BOT_TOKEN}" } } }\n'
MISSPELT = '{ agents: { defaults: { sandbox: { mode: "all", workspaceAcess: "ro" } } } }\n'
OUTSIDE_BIND = '{ agents: { defaults: { sandbox: { mode: "all", docker: { binds: ["/srv/data:/data:ro"] } } } } }\n'

_ALL = 'defaults: { sandbox: { mode: "all" } }'
EXEC_ON_HOST = f'{{ tools: {{ exec: {{ host: "gateway" }} }}, agents: {{ {_ALL} }} }}\n'
ELEVATED = f'{{ tools: {{ elevated: {{ allowFrom: {{ telegram: ["1000001"] }} }} }}, agents: {{ {_ALL} }} }}\n'

AGENT_ESCAPES = """\
{ agents: {
  defaults: { sandbox: { mode: "all" } },
  entries: {
    main: { default: true },
    backup: { sandbox: { mode: "off" } },
    docs: { sandbox: { workspaceAccess: "rw" } },
  },
} }
"""
AGENT_ESCAPES_LIST = """\
{ agents: {
  defaults: { sandbox: { mode: "all" } },
  list: [
    { id: "main", default: true },
    { id: "backup", sandbox: { mode: "off" } },
    { id: "docs", sandbox: { workspaceAccess: "rw" } },
  ],
} }
"""

INVENTORY_AS_TYPED = """\
openclaw_sandbox_agents:
  scratch: {mode: off}
openclaw_sandbox_exempt_agents: scratch
openclaw_sandbox_settings:
  scope: Session
  prune: {idleHours: "24", maxAgeDays: 3}
openclaw_session_settings: {mode: idle, idleMinutes: 10080}
"""
