import { existsSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { messageOf } from "../../contract/errors.ts";
import { ApiError, type Client, createClient } from "../../sdk/client/index.ts";
import { checkToken } from "../connect.ts";
import { EXAMPLE_AGENT, EXAMPLE_DIR } from "../paths.ts";
import { pushFolder } from "../push/push-folder.ts";
import { printErr } from "../terminal.ts";
import { builtDashboard } from "./dashboard-build.ts";
import { launch } from "./launch.ts";
import { registerDev } from "./running.ts";
import { readVariables, secretsFor } from "./variables.ts";

export interface ServeOptions {
  port: number;
  state: string;
  /** Whether a fresh state gets the example agent. */
  example: boolean;
}

export interface Serving {
  url: string;
  state: string;
  /** Null if the user supplied it, since it may then protect more than this state. */
  token: string | null;
  /** The example agent's name, if it exists and still uses its scripted model. */
  example: string | null;
}

/** Runs Holdfast until the process ends. */
export async function serve({ port, state, example }: ServeOptions): Promise<Serving> {
  const configured = readVariables();
  if (configured.HOLDFAST_ADMIN_TOKEN) checkToken(configured.HOLDFAST_ADMIN_TOKEN);
  const token = () => secretsFor(state, configured).HOLDFAST_ADMIN_TOKEN;
  const usedFile = join(state, "used");

  const clientFor = (url: string) => createClient({ url, token: token() });
  const pushExample = (url: string) => pushFolder({ client: clientFor(url), agent: EXAMPLE_AGENT, dir: EXAMPLE_DIR });

  const { url } = await launch({
    port,
    state,
    variables: () => ({ ...configured, ...secretsFor(state, configured) }),
    prepare: example && !existsSync(usedFile) ? pushExample : undefined,
  });
  writeFileSync(usedFile, "");
  registerDev({ url, state: resolve(state), folder: process.cwd(), keepsToken: !configured.HOLDFAST_ADMIN_TOKEN });
  // In a terminal, someone is about to open the dashboard. Otherwise it is built on its first request.
  if (process.stdout.isTTY) setImmediate(() => builtDashboard().catch((error: unknown) => printErr(messageOf(error))));

  return {
    url,
    state: resolve(state),
    token: configured.HOLDFAST_ADMIN_TOKEN ? null : token(),
    example: example && (await exampleIsScripted(clientFor(url))) ? EXAMPLE_AGENT : null,
  };
}

async function exampleIsScripted(client: Client): Promise<boolean> {
  try {
    const { model } = await client.request("GET /v1/agents/{agent}", { params: { agent: EXAMPLE_AGENT } });
    return model.startsWith("scripted/");
  } catch (error) {
    if (error instanceof ApiError) return false;
    throw error;
  }
}
