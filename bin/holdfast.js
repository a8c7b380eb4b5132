#!/usr/bin/env node
// Plain JavaScript, because it may be started by a Node that runs neither TypeScript nor our dependencies.
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import module from "node:module";
import { constants } from "node:os";
import { fileURLToPath } from "node:url";

const NODE_MAJOR = 24;
/** The sources in a checkout, and their build in an installed package. */
const ENTRIES = ["../src/cli/main.ts", "../dist/node/cli.js"];
const PARENT_CHECK_MS = 200;

endWithNpm();
if (Number.parseInt(process.versions.node, 10) >= NODE_MAJOR) {
  // The channel closes when the older Node that handed over to us is killed.
  process.on("disconnect", () => process.exit(1));
  process.channel?.unref();
  module.enableCompileCache();
  const entry = ENTRIES.find((path) => existsSync(new URL(path, import.meta.url)));
  if (!entry) fail("Holdfast was installed without its build. Install it again without --ignore-scripts.");
  await import(entry);
} else {
  const child = spawn(ownNode(), [fileURLToPath(import.meta.url), ...process.argv.slice(2)], {
    stdio: ["inherit", "inherit", "inherit", "ipc"],
  });
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => child.kill(signal));
  child.on("exit", (code, signal) => process.exit(code ?? 128 + constants.signals[signal]));
}

/** `npm start` and `npx` pass a signal only to the shell that they ran us in, which dies without passing it on. */
function endWithNpm() {
  const { npm_lifecycle_event: event, npm_lifecycle_script: script = "" } = process.env;
  if (!["start", "npx"].includes(event) || !script.includes("holdfast")) return;
  const parent = process.ppid;
  const watch = setInterval(() => {
    if (process.ppid === parent) return;
    clearInterval(watch);
    process.kill(process.pid, "SIGTERM");
  }, PARENT_CHECK_MS).unref();
}

function ownNode() {
  try {
    return module.createRequire(import.meta.url).resolve("node/bin/node");
  } catch {
    fail(
      `On Node ${process.versions.node}, Holdfast needs the Node ${NODE_MAJOR} that the package "node" fetches, ` +
        'but its install script has not run.\nPut "allowScripts": {"node": true} in your package.json and run ' +
        `\`npm rebuild node --ignore-scripts=false\`, or use Node ${NODE_MAJOR}.`,
    );
  }
}

function fail(message) {
  console.error(`error: ${message}`);
  process.exit(1);
}
