import { execFile } from "node:child_process";
import { createRequire, getCompileCacheDir } from "node:module";
import { dirname } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { CommandError } from "../command-error.ts";
import { WRANGLER_OFFLINE } from "../wrangler-offline.ts";

const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;
const NOT_LOGGED_IN = /CLOUDFLARE_API_TOKEN environment variable/;

interface WranglerOptions {
  cwd: string;
  env?: NodeJS.ProcessEnv;
}

/** Runs the installed wrangler and returns its stdout. Wrangler gets no terminal, so it never prompts. */
export type Wrangler = (args: string[], options: WranglerOptions) => Promise<string>;

export const runWrangler: Wrangler = (args, { cwd, env: more }) => {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("HOLDFAST_"));
  const cache = getCompileCacheDir();
  const env = {
    // Compiling wrangler takes most of each command's time.
    NODE_COMPILE_CACHE: cache && dirname(cache),
    ...Object.fromEntries(inherited),
    ...WRANGLER_OFFLINE,
    WRANGLER_LOG: "log",
    ...more,
  };
  const command = ["--no-warnings", createRequire(import.meta.url).resolve("wrangler"), ...args];

  return new Promise((resolve, reject) => {
    const child = execFile(process.execPath, command, { cwd, env, maxBuffer: MAX_OUTPUT_BYTES }, (error, out, err) => {
      if (!error) return resolve(stripVTControlCharacters(out));
      const output = stripVTControlCharacters(err.trim() || out.trim() || error.message);
      const advice = NOT_LOGGED_IN.test(output) ? "\n\nOr run `npx wrangler login`." : "";
      reject(new CommandError(`\`wrangler ${args.join(" ")}\` failed.\n\n${output}${advice}`));
    });
    child.stdin?.end();
  });
};

/** Returns undefined if wrangler fails with this message. Other failures must not be mistaken for "not found". */
export function ignoreError(message: string, output: Promise<string>): Promise<string | undefined> {
  return output.catch((error: unknown) => {
    if (error instanceof CommandError && error.message.includes(message)) return undefined;
    throw error;
  });
}
