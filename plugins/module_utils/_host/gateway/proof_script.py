"""The script with which OpenClaw's own code tries a config. It only observes; `_policy/proof_verdict.py` judges.

Ansible sends a module nothing but Python files, so the script is a string. `make lint` lints it.
"""

from __future__ import annotations

SCRIPT = r"""
import fs from "node:fs";
import { createRequire } from "node:module";
import process from "node:process";
import { pathToFileURL } from "node:url";

const [requestFile, answerFile] = process.argv.slice(2);
const request = JSON.parse(fs.readFileSync(requestFile, "utf8"));
// If the run is killed, this must not go on making sandboxes.
const parent = process.ppid;
setInterval(() => process.ppid === parent || process.exit(1), 100).unref();
process.on("uncaughtException", (error) => {
  console.error(String(error));
  process.exit(1);
});

const { resolve } = createRequire(`${request.package}/package.json`);
const sdk = (name) => import(pathToFileURL(resolve(`openclaw/plugin-sdk/${name}`)));
const { loadConfig } = await sdk("config-runtime");
const { getSandboxBackendFactory, resolveSandboxRuntimeStatus } = await sdk("sandbox");
const { resolveSandboxContext } = await sdk("agent-harness-runtime");
const { createOpenClawCodingTools } = await sdk("agent-harness");

let config = request.config;
let loaded = false;
try {
  config = await loadConfig();
  loaded = true;
} catch {
  // It may lack only the installed plugins. The caller has it validated with them.
}

function toolsOf(config, { agentId, workspaceDir, sessions: [main] }, sessionKey, sandbox) {
  const sender = sessionKey === main ? {} : { messageProvider: "discord", senderId: "proof" };
  const session = { sessionKey, agentId, workspaceDir, senderIsOwner: true, ...sender };
  return createOpenClawCodingTools({ config, sandbox, ...session });
}
const statusOf = (cfg, { agentId }, sessionKey) => resolveSandboxRuntimeStatus({ cfg, agentId, sessionKey });

// Listing a sandbox's tools takes its policy, and no container.
function toolNames(config, job, sessionKey, workspaceAccess) {
  const { sandboxed, toolPolicy: tools } = statusOf(config, job, sessionKey);
  const folders = { workspaceDir: job.workspaceDir, agentWorkspaceDir: job.workspaceDir, containerWorkdir: "/" };
  const fsBridge = { readDirectory() {} };
  const sandbox = { enabled: true, tools, workspaceAccess, docker: {}, fsBridge, ...folders };
  return toolsOf(config, job, sessionKey, sandboxed ? sandbox : undefined).map((tool) => tool.name);
}

async function probe(job, seen) {
  const { agentId, workspaceDir, sessions: [, sessionKey] } = job;
  const sandbox = await resolveSandboxContext({ config, agentId, sessionKey, workspaceDir });
  seen.container = sandbox.containerName;
  const exec = job.throughExec && toolsOf(config, job, sessionKey, sandbox).find((tool) => tool.name === "exec");
  if (exec) {
    const { content } = await exec.execute("proof", { command: job.probe, yieldMs: 120000 });
    return content.map((part) => part.text).join("\n");
  }
  const { stdout, stderr } = await sandbox.backend.runShellCommand({ script: job.probe, allowFailure: true });
  return `${stdout}\n${stderr}`;
}

const cases = [];
for (const job of request.cases) {
  const seen = {
    sandboxed: job.sessions.map((key) => statusOf(config, job, key).sandboxed),
    tools: job.sessions.map((key) => toolNames(config, job, key, job.access)),
    backend_known: Boolean(getSandboxBackendFactory(job.backend)),
  };
  seen.earlier_tools = request.previous
    ? job.sessions.map((key) => toolNames(request.previous, job, key, job.earlierAccess))
    : seen.tools;
  // A backend that is not registered can create nothing, and OpenClaw says why.
  if (job.creates || !seen.backend_known) {
    try {
      seen.output = await probe(job, seen);
    } catch (error) {
      seen.error = String(error?.message ?? error);
    }
  }
  cases.push(seen);
}
fs.writeFileSync(answerFile, JSON.stringify({ loaded, cases }));
process.exit(0);
"""
