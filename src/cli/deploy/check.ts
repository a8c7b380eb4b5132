import { setTimeout as sleep } from "node:timers/promises";
import { type Client, createClient } from "../../sdk/client/index.ts";
import { CommandError, hasCode } from "../command-error.ts";
import { readLogin, saveLogin } from "../login-file.ts";
import { printErr } from "../terminal.ts";
import { secretFromEnv, storedSecret } from "./secrets.ts";
import type { DeployedWorker } from "./worker.ts";

/** A new workers.dev hostname takes a while to resolve and to get its certificate. */
const RETRY_DELAYS_S = [1, 2, 4, 8, 15, 30, 30, 30];

/** Returns a client once the Worker responds. Saves it as the login, unless the login is for another deployment. */
export async function connectTo(address: string | undefined, worker: DeployedWorker): Promise<Client> {
  if (!address) throw new CommandError("It is not on workers.dev. Pass its URL with --url.");
  const url = new URL(address).href;
  const login = readLogin();
  const savedToken = login?.url === url ? login.token : undefined;
  const name = "HOLDFAST_ADMIN_TOKEN";
  const token = worker.secrets[name] ?? secretFromEnv(name) ?? savedToken ?? storedSecret(name, worker.folder);
  if (!token) throw new CommandError(`This machine has no token for it. Run \`holdfast login ${address}\`.`);

  const client = createClient({ url, token });
  await waitUntilReachable(client);
  // As in `holdfast dev`, a token that the user supplied is not saved.
  if (!secretFromEnv(name) && token !== savedToken && (!login || savedToken)) {
    saveLogin({ url, token });
    printErr(`Logged in to ${url}`);
  } else if (!savedToken) printErr(`To use it from the CLI, run \`holdfast login ${address}\`.`);
  return client;
}

async function waitUntilReachable(client: Client, delays = RETRY_DELAYS_S): Promise<void> {
  try {
    await client.request("GET /v1/me");
  } catch (error) {
    const [delay, ...later] = delays;
    const isTransient = hasCode(error, "unreachable", "unexpected_reply");
    if (!isTransient || delay === undefined) throw error;
    if (delays === RETRY_DELAYS_S) printErr(`Waiting up to two minutes for ${client.url}`);
    await sleep(delay * 1000);
    await waitUntilReachable(client, later);
  }
}

/** Lets the dashboard on Pages call the API. */
export async function allowOrigin(client: Client, origin: string): Promise<void> {
  const { allowed_origins: allowed } = await client.request("GET /v1/settings");
  if (allowed.includes(origin)) return;
  await client.request("PATCH /v1/settings", { body: { allowed_origins: [...allowed, origin] } });
}
