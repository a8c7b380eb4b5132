import type { Scope } from "../../contract/fields.ts";
import { command, commandGroup, type JsonOption, parseList } from "../command.ts";
import { CommandError } from "../command-error.ts";
import { connect } from "../connect.ts";
import { plural, time } from "../format.ts";
import { showList } from "../list.ts";
import { printErr, show } from "../terminal.ts";

const CREATE_EXAMPLE = "holdfast tokens create website --scopes run --agents triage";
const REVOKE_EXAMPLE = "holdfast tokens revoke TOKEN_ID";

const list = command({ name: "list", description: "List tokens", examples: ["holdfast tokens"] }).action(
  async (options: JsonOption) => {
    await showList({
      ...options,
      read: (client, query) => client.request("GET /v1/tokens", { query }),
      cells: {
        ID: (token) => token.id,
        NAME: (token) => token.name,
        SCOPES: (token) => token.scopes.join(","),
        AGENTS: (token) => token.agents?.join(",") ?? "(all)",
        STATUS: (token) => (token.suspended ? "suspended" : "active"),
        CREATED: (token) => time(token.created_at),
      },
      whenEmpty: "No tokens besides the admin token. Create one with `holdfast tokens create NAME --scopes run`.",
    });
  },
);

const create = command({
  name: "create",
  description: "Create a token; its value is shown only once",
  examples: [CREATE_EXAMPLE, "TOKEN=$(holdfast tokens create ci --scopes read,write)"],
})
  .argument("<name>", "who or what it is for")
  .requiredOption("--scopes <scopes>", "any of read,run,write,approve,runner,admin", parseList)
  .option("--agents <agents>", "restrict it to these agents, as a,b", parseList)
  .action(async (name: string, options: JsonOption & { scopes: Scope[]; agents?: string[] }) => {
    const { scopes, agents } = options;
    const created = await connect().request("POST /v1/tokens", { body: { name, scopes, agents } });
    if (!options.json) printErr(`Created the token ${created.id}. It will not be shown again.`);
    show(options, created, ({ token }) => token);
  });

const revoke = command({ name: "revoke", description: "Revoke a token", examples: [REVOKE_EXAMPLE] })
  .argument("<id>", "the id from `holdfast tokens`")
  .action(async (id: string, options: JsonOption) => {
    const reply = await connect().request("DELETE /v1/tokens/{id}", { params: { id } });
    show(options, reply, () => `Revoked ${id}.`);
  });

const activate = command({
  name: "activate",
  description: "Reactivate tokens that a restore suspended",
  examples: ["holdfast tokens activate TOKEN_ID", "holdfast tokens activate --all"],
})
  .argument("[ids...]", "the ids from `holdfast tokens`")
  .option("--all", "all suspended tokens; safe only if none was revoked after the backup")
  .action(async (ids: string[], options: JsonOption & { all?: boolean }) => {
    if (ids.length > 0 === Boolean(options.all)) throw new CommandError("Specify either token ids or --all.");
    const client = connect();
    const listed = options.all ? await Array.fromAsync(client.items("GET /v1/tokens")) : [];
    const items = [];
    for (const id of [...ids, ...listed.flatMap(({ id, suspended }) => (suspended ? id : []))])
      items.push(await client.request("POST /v1/tokens/{id}/activate", { params: { id } }));
    show(options, { items }, () => `Activated ${plural(items.length, "token")}.`);
  });

export const tokens = commandGroup({
  name: "tokens",
  examples: ["holdfast tokens", CREATE_EXAMPLE, REVOKE_EXAMPLE],
  defaultCommand: list,
  subcommands: [create, revoke, activate],
});
