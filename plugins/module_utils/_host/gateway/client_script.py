"""The script that calls a live gateway through OpenClaw's own client, which knows its credentials.

One process serves all calls of a run, because loading that client costs several times what a call does. It reads
`[method, parameters]` from each line, and writes the result as one line. It exits at the first error.
"""

from __future__ import annotations

SCRIPT = r"""
import { createRequire } from "node:module";
import process from "node:process";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const [packageDirectory, timeout] = process.argv.slice(1);
const writeResponse = process.stdout.write.bind(process.stdout);
process.stdout.write = process.stderr.write.bind(process.stderr); // OpenClaw's log lines are no responses.

try {
  const { resolve } = createRequire(`${packageDirectory}/package.json`);
  const { callGatewayFromCli } = await import(pathToFileURL(resolve("openclaw/plugin-sdk/gateway-runtime")));
  for await (const line of createInterface({ input: process.stdin })) {
    const [method, parameters] = JSON.parse(line);
    writeResponse(`${JSON.stringify(await callGatewayFromCli(method, { json: true, timeout }, parameters))}\n`);
  }
} catch (error) {
  console.error(String(error));
}
process.exit();
"""
