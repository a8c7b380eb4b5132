import { withoutInheritedPrefix } from "../../config/inherited-paths.ts";
import { isConfiguration, sourceName } from "../../config/paths.ts";
import type { EvalRequest } from "../../contract/evals.ts";
import type { Client } from "../../sdk/client/index.ts";
import { CommandError, unlessMissing } from "../command-error.ts";
import { readLocal } from "../push/compare-folder.ts";
import { type Files, sha256 } from "../push/read-folder.ts";
import { sendCommit } from "../push/send.ts";
import { printErr } from "../terminal.ts";

/** The keys that would start real runs, outside the eval. */
const TRIGGERS = ["schedules", "webhooks"];

export interface EvalTarget extends Pick<EvalRequest, "files"> {
  agent: string;
  close?(): Promise<unknown>;
}

/** Combines a folder's configuration with its agent's memory. A folder that was never pushed gets a temporary agent. */
export async function folderTarget(client: Client, agent: string, dir: string, baseline?: string): Promise<EvalTarget> {
  const { files } = await readLocal(dir);
  const query = { limit: 1 };
  if (await client.request("GET /v1/agents/{agent}/files", { params: { agent }, query }).catch(unlessMissing)) {
    const sent = [...files].filter(([path]) => isConfiguration(path));
    const encoded = sent.map(([path, bytes]) => [path, { base64: bytes.toString("base64") }] as const);
    return { agent, files: Object.fromEntries(encoded) };
  }
  if (baseline) throw new CommandError(`${agent} has never been pushed, so it has no commit to compare with.`);

  // The name is stable, so that the daily and monthly caps apply across evals.
  const tempName = `eval-${sha256(Buffer.from(agent)).slice(0, 12)}`;
  const close = () => client.request("DELETE /v1/agents/{agent}", { params: { agent: tempName } }).catch(unlessMissing);
  printErr(`${agent} has never been pushed, so it runs as ${tempName}, which is deleted afterwards.`);
  await close();
  const options = { message: `Eval of ${agent}` };
  await sendCommit(await withoutTriggers(files), { client, agent: tempName, options });
  return { agent: tempName, close };
}

async function withoutTriggers(files: Files) {
  const { isMap, parseDocument } = await import("yaml");
  return [...files].map(([path, bytes]) => {
    if (sourceName(withoutInheritedPrefix(path)) !== "agent.yaml") return { path, bytes };
    const document = parseDocument(bytes.toString());
    const isValid = document.errors.length === 0 && isMap(document.contents);
    const removed = isValid ? TRIGGERS.filter((key) => document.delete(key)) : [];
    return { path, bytes: removed.length > 0 ? Buffer.from(document.toString()) : bytes };
  });
}
