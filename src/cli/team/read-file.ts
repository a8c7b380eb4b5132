import { basename, dirname, resolve } from "node:path";
import * as z from "zod";
import { checkYaml, readYaml } from "../../config/checked-yaml.ts";
import { createReport } from "../../config/report.ts";
import { AgentName } from "../../contract/fields.ts";
import { Name, TeamDefinition } from "../../contract/teams.ts";
import { readInput } from "../input.ts";
import { yamlFileError } from "../yaml-errors.ts";

const TeamFile = TeamDefinition.extend({
  name: Name.optional(),
  /** The path of each agent's folder. Defaults to a folder named after the agent, next to this file. */
  folders: z.record(AgentName, z.string().min(1)).default({}),
});

/** Throws one error that lists all problems in the file. */
export async function readTeamFile(path: string) {
  const report = createReport();
  const yaml = readYaml({ path, text: await readInput(path) }, report);
  // A channel or a member may have an empty value.
  const blanks = yaml?.blanks.filter(([key, ...rest]) => rest.length !== 1 || key === "folders") ?? [];
  const file = yaml && checkYaml({ ...yaml, blanks }, TeamFile, report);
  if (!yaml || !file) throw yamlFileError("The team file", report);
  const { name = basename(dirname(resolve(path))), folders, ...definition } = file;
  return { name, folders, definition, at: yaml.at };
}
