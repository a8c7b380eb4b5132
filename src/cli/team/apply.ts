import { dirname, join } from "node:path";
import type { Team } from "../../contract/teams.ts";
import { ApiError, type Client } from "../../sdk/client/index.ts";
import { CommandError, unlessMissing } from "../command-error.ts";
import { locate } from "../packages/locate.ts";
import { type PushResult, pushFolder } from "../push/push-folder.ts";
import { isFolder } from "../push/read-folder.ts";
import { diagnosticLines, diagnosticsOf, pushWarnings } from "../push/report.ts";
import { printErr } from "../terminal.ts";
import { formatYamlError } from "../yaml-errors.ts";
import { readTeamFile } from "./read-file.ts";

export interface ApplyOptions {
  as?: string;
  reset?: boolean;
  dryRun?: boolean;
}

/** Checks the team and every folder before it changes anything, then pushes the folders and defines the team. */
export async function applyTeam(
  client: Client,
  fileOrFolder: string,
  options: ApplyOptions,
): Promise<Team & { pushed: PushResult[] }> {
  const path = isFolder(fileOrFolder) ? join(fileOrFolder, "team.yaml") : fileOrFolder;
  const { name, folders, definition, at } = await readTeamFile(path);
  const define = (dry_run: boolean) =>
    client
      .request("PUT /v1/teams/{team}", {
        params: { team: options.as ?? name },
        query: { reset: options.reset, dry_run },
        body: definition,
      })
      .catch((error: unknown) => {
        if (!(error instanceof ApiError && Array.isArray(error.details))) throw error;
        const lines = error.details.map(({ field, message }) =>
          formatYamlError(at(...field.split(".")), `${field}: ${message}`),
        );
        throw new CommandError(["The team file has errors.", ...lines].join("\n"));
      });

  const { root, members } = definition;
  const templates = Object.values(members).flatMap(({ worker_templates }) => worker_templates);
  const agents = new Set([...Object.keys(members), ...templates, ...(root === null ? [] : [root])]);
  const listed = new Map(Object.entries(folders));
  for (const agent of listed.keys())
    if (!agents.has(agent))
      throw new CommandError(formatYamlError(at("folders", agent), `${agent} is not in the team.`));

  const dirs = new Map<string, string>();
  for (const agent of agents) {
    const dir = await locate(listed.get(agent) ?? agent, dirname(path));
    if (listed.has(agent) || isFolder(dir)) dirs.set(agent, dir);
    else await checkExists(client, agent, dir);
  }
  const pushAll = async (dryRun: boolean) => {
    const pushed: PushResult[] = [];
    for (const [agent, dir] of dirs) pushed.push(await pushOne(client, { agent, dir, dryRun }));
    return pushed;
  };

  const checked = { ...(await define(true)), pushed: await pushAll(true) };
  const pushed = options.dryRun ? checked.pushed : await pushAll(false);
  for (const result of pushed) for (const line of pushWarnings(dirs.get(result.agent) ?? "", result)) printErr(line);
  return options.dryRun ? checked : { ...(await define(false)), pushed };
}

async function checkExists(client: Client, agent: string, dir: string): Promise<void> {
  if (await client.request("GET /v1/agents/{agent}", { params: { agent } }).catch(unlessMissing)) return;
  throw new CommandError(`There is no agent ${agent}, and no folder ${dir}. Add its folder to \`folders\`.`);
}

function pushOne(client: Client, push: { agent: string; dir: string; dryRun: boolean }): Promise<PushResult> {
  return pushFolder({ client, ...push }).catch((error: unknown) => {
    const diagnostics = diagnosticsOf(error);
    if (!diagnostics) throw error;
    throw new CommandError(
      [`The folder of ${push.agent} has errors.`, ...diagnosticLines(push.dir, diagnostics)].join("\n"),
    );
  });
}
