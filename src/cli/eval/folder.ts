import { withoutInheritedPrefix } from "../../config/inherited-paths.ts";
import { isConfiguration, sourceName } from "../../config/paths.ts";
import type { EvalRequest } from "../../contract/evals.ts";
import type { Client } from "../../sdk/client/index.ts";
import { CommandError, unlessMissing } from "../command-error.ts";
import { type Files, sha256 } from "../push/read-folder.ts";
import { sendCommit } from "../push/send.ts";
import { readLocal } from "../push/survey.ts";
import { note } from "../terminal.ts";

/** The keys that would start real runs, outside the eval. */
const TRIGGERS = ["schedules", "webhooks"];

export interface Subject extends Pick<EvalRequest, "files"> {
  agent: string;
  close?(): Promise<unknown>;
}

/** Combines a folder's configuration with its agent's memory. A folder that was never pushed gets a temporary agent. */
export async function subjectIn(client: Client, agent: string, dir: string, baseline?: string): Promise<Subject> {
  const { files } = await readLocal(dir);
  const query = { limit: 1 };
  if (await client.request("GET /v1/agents/{agent}/files", { params: { agent }, query }).catch(unlessMissing)) {
    const sent = [...files].filter(([path]) => isConfiguration(path));
    return {
      agent,
      files: Object.fromEntries(sent.map(([path, bytes]) => [path, { base64: bytes.toString("base64") }])),
    };
  }
  if (baseline) throw new CommandError(`${agent} has never been pushed, so it has no commit to compare with.`);

  // The name is stable, so that the daily and monthly caps apply across evals.
  const standIn = `eval-${sha256(Buffer.from(agent)).slice(0, 12)}`;
  const close = () => client.request("DELETE /v1/agents/{agent}", { params: { agent: standIn } }).catch(unlessMissing);
  note(`${agent} has never been pushed, so it runs as ${standIn}, which is deleted afterwards.`);
  await close();
  await sendCommit(await withoutTriggers(files), { client, agent: standIn, options: { message: `Eval of ${agent}` } });
  return { agent: standIn, close };
}

async function withoutTriggers(files: Files) {
  const { isMap, parseDocument } = await import("yaml");
  return [...files].map(([path, bytes]) => {
    if (sourceName(withoutInheritedPrefix(path)) !== "agent.yaml") return { path, bytes };
    const document = parseDocument(bytes.toString());
    const isSound = document.errors.length === 0 && isMap(document.contents);
    const removed = isSound ? TRIGGERS.filter((key) => document.delete(key)) : [];
    return { path, bytes: removed.length > 0 ? Buffer.from(document.toString()) : bytes };
  });
}
