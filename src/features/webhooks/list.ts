import * as z from "zod";
import { maskedName } from "../../config/secret-names.ts";
import { HoldfastError } from "../../contract/errors.ts";
import type { Page, PageQuery } from "../../contract/fields.ts";
import { ownValue } from "../../contract/json.ts";
import type { Webhook } from "../../contract/webhooks.ts";
import type { AgentHost, Secrets } from "../../core/index.ts";
import { readCursor, toPage } from "../../storage/paging.ts";
import type { NamedWebhook } from "./request.ts";
import { keyProblem } from "./signatures.ts";

export function findWebhook(host: AgentHost, name: string): NamedWebhook {
  const { files, agent } = host;
  const webhooks = files.exists ? host.specIfValid()?.webhooks : {};
  // The diagnostics quote the agent's files, and whoever posts here has no token.
  if (!webhooks)
    throw new HoldfastError("not_configured", `${agent} has errors in its files. Its owner must fix them.`);
  const webhook = ownValue(webhooks, name);
  if (webhook) return { ...webhook, name };
  throw new HoldfastError(
    "not_found",
    `${agent} has no webhook of that name. Add it under \`webhooks\` in agent.yaml.`,
  );
}

/** The keys that a delivery may be signed with, and what is wrong with the current one, if anything. */
export async function readSigningKeys(
  secrets: Pick<Secrets, "read">,
  { scheme, secret, previous_secret }: Omit<NamedWebhook, "name">,
): Promise<{ keys: string[]; problem: string | undefined }> {
  const names = previous_secret === undefined ? [secret] : [secret, previous_secret];
  const values = await Promise.all(names.map(async (name) => (await secrets.read(name))?.trim()));
  const problems = values.map((value) => (value === undefined ? "is not set" : keyProblem(scheme, value)));
  const shown = maskedName(secret);
  return {
    keys: values.flatMap((value, index) => (value === undefined || problems[index] ? [] : value)),
    problem: problems[0] && `The secret ${shown} ${problems[0]}. Store it with \`holdfast secrets set ${shown}\`.`,
  };
}

export async function listWebhooks(host: AgentHost, { limit, cursor }: PageQuery): Promise<Page<Webhook>> {
  const after = readCursor(cursor, z.string()) ?? "";
  const rows = Object.entries(host.files.spec.webhooks)
    .filter(([name]) => name > after)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .slice(0, limit + 1)
    .map(async ([name, webhook]) => ({
      name,
      scheme: webhook.scheme,
      path: `/hooks/${host.agent}/${name}`,
      secret: maskedName(webhook.secret),
      ready: (await readSigningKeys(host.platform.secrets, webhook)).problem === undefined,
    }));
  return toPage(await Promise.all(rows), limit, { position: ({ name }) => name, item: (row) => row });
}
