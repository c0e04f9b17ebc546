// Asks the installed OpenClaw itself. Usage: node probe.mjs PACKAGE_DIR INDEX_DIR < requests.json
// Each request is {create: sessionKey, agent, config}, {turn: message, sessionKey}, {route: {...}}, {json5: text} or
// {call: name, arguments}. The answers come as one line.
import fs from "node:fs";
import { createRequire, registerHooks } from "node:module";
import os from "node:os";
import path from "node:path";

const [root, indexDirectory] = process.argv.slice(2);
const require = createRequire(path.join(root, "package.json"));

// The plugin SDK does not export these in every release, so find each in the bundle that defines it.
function findExport(name, companion) {
  let unexported;
  for (const file of fs.readdirSync(path.join(root, "dist")).filter((entry) => /\.m?js$/.test(entry))) {
    const source = fs.readFileSync(path.join(root, "dist", file), "latin1");
    if (!source.includes(`function ${name}(`) || !source.includes(companion)) continue;
    const exported = source.slice(source.lastIndexOf("\nexport {")).match(new RegExp(`\\b${name}(?: as ([\\w$]+))?[, ]`));
    if (exported) return { file, alias: exported[1] ?? name };
    unexported ??= file;
  }
  if (!unexported) throw new Error(`this release has no ${name}`);
  return { file: unexported };
}

// A search reads hundreds of megabytes, so all of the lab's processes share its result, as the target of a link.
function findExportCached(name, companion) {
  const link = path.join(indexDirectory, encodeURIComponent(`${root} ${name}`));
  if (fs.lstatSync(link, { throwIfNoEntry: false })) return JSON.parse(fs.readlinkSync(link));
  const location = findExport(name, companion);
  fs.symlink(JSON.stringify(location), link, () => {}); // It fails if another process was first.
  return location;
}

async function importUnexported(file, name) {
  const hooks = registerHooks({
    load(url, context, next) {
      const loaded = next(url, context);
      return url.endsWith(`?export=${name}`) ? { ...loaded, source: `${loaded.source}\nexport default ${name};` } : loaded;
    },
  });
  return (await import(`${file}?export=${name}`).finally(() => hooks.deregister())).default;
}

const functions = new Map();
async function importInternal(name, companion = "") {
  if (!functions.has(name)) {
    const { file, alias } = findExportCached(name, companion);
    const bundle = path.join(root, "dist", file);
    functions.set(name, alias ? (await import(bundle))[alias] : await importUnexported(bundle, name));
  }
  return functions.get(name);
}

// The call that the gateway's HTTP API makes. Plugins are off, since loading them is a third of a first turn.
async function runTurn({ turn: message, sessionKey }) {
  const configPath = path.join(os.homedir(), ".openclaw/without-plugins.json");
  const config = require("json5").parse(fs.readFileSync(path.join(os.homedir(), ".openclaw/openclaw.json"), "utf8"));
  fs.writeFileSync(configPath, JSON.stringify({ ...config, plugins: { enabled: false } }));
  process.env.OPENCLAW_CONFIG_PATH = configPath;
  const { agentCommandFromIngress } = await import(require.resolve("openclaw/plugin-sdk/agent-runtime"));
  const session = { agentId: sessionKey.split(":")[1], sessionKey, senderIsOwner: true };
  const { payloads } = await agentCommandFromIngress({ message, allowModelOverride: false, deliver: false, ...session });
  return { reply: payloads[0].text };
}

async function answer(request) {
  if ("json5" in request) {
    const special = (_, value) => (typeof value === "number" && !Number.isFinite(value) ? String(value) : value);
    return { value: JSON.stringify(require("json5").parse(request.json5), special) };
  }
  if (request.turn) return runTurn(request);
  const config = request.config;
  if (request.call) return { value: await (await importInternal(request.call, request.beside))(...request.arguments) };
  if (request.route) return (await importInternal("resolveAgentRoute"))({ cfg: config, ...request.route });
  const workspaceDir = (await importInternal("resolveAgentWorkspaceDir", "src/agents/agent-scope"))(config, request.agent);
  const create = await importInternal("resolveSandboxContext", "src/agents/sandbox/context.ts");
  const context = await create({ config, sessionKey: request.create, workspaceDir });
  return { container: context?.containerName ?? null, directory: context?.workspaceDir ?? null };
}

const answers = [];
for (const request of JSON.parse(fs.readFileSync(0, "utf8"))) {
  answers.push(await answer(request).catch((error) => ({ error: String(error.message) })));
}
process.stdout.write(`\nANSWERS ${JSON.stringify(answers)}\n`, () => process.exit(0));
