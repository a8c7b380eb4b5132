import { setTimeout as sleep } from "node:timers/promises";
import { type Client, createClient } from "../../sdk/client/index.ts";
import { CommandError, hasCode } from "../command-error.ts";
import { readLogin, saveLogin } from "../login-file.ts";
import { note } from "../terminal.ts";
import { givenSecret, storedSecret } from "./secrets.ts";
import type { DeployedWorker } from "./worker.ts";

/** A new workers.dev hostname takes a while to resolve and to get its certificate. */
const PAUSES_S = [1, 2, 4, 8, 15, 30, 30, 30];

/** Returns a client once the Worker responds. Saves it as the login, unless the login is for another deployment. */
export async function connectTo(address: string | undefined, worker: DeployedWorker): Promise<Client> {
  if (!address) throw new CommandError("It is not on workers.dev. Pass its URL with --url.");
  const url = new URL(address).href;
  const login = readLogin();
  const ownLogin = login?.url === url ? login.token : undefined;
  const name = "HOLDFAST_ADMIN_TOKEN";
  const token = worker.secrets[name] ?? givenSecret(name) ?? ownLogin ?? storedSecret(name, worker.folder);
  if (!token) throw new CommandError(`This machine has no token for it. Run \`holdfast login ${address}\`.`);

  const client = createClient({ url, token });
  await untilItAnswers(client);
  // As in `holdfast dev`, a token that the user supplied is not saved.
  if (!givenSecret(name) && token !== ownLogin && (!login || ownLogin)) {
    saveLogin({ url, token });
    note(`Logged in to ${url}`);
  } else if (!ownLogin) note(`To use it from the CLI, run \`holdfast login ${address}\`.`);
  return client;
}

async function untilItAnswers(client: Client, pauses = PAUSES_S): Promise<void> {
  try {
    await client.request("GET /v1/me");
  } catch (error) {
    const [pause, ...later] = pauses;
    const mayPass = hasCode(error, "unreachable", "unexpected_reply");
    if (!mayPass || pause === undefined) throw error;
    if (pauses === PAUSES_S) note(`Waiting up to two minutes for ${client.url}`);
    await sleep(pause * 1000);
    await untilItAnswers(client, later);
  }
}

/** Lets the dashboard on Pages call the API. */
export async function allowOrigin(client: Client, origin: string): Promise<void> {
  const { allowed_origins: allowed } = await client.request("GET /v1/settings");
  if (allowed.includes(origin)) return;
  await client.request("PATCH /v1/settings", { body: { allowed_origins: [...allowed, origin] } });
}
