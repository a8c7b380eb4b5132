import { command, commandGroup, type JsonOption } from "../command.ts";
import { CommandError } from "../command-error.ts";
import { connect } from "../connect.ts";
import { time } from "../format.ts";
import { readSecret } from "../input.ts";
import { showList } from "../list.ts";
import { show } from "../terminal.ts";

const SET_EXAMPLES = ["holdfast secrets set DESK_TOKEN", 'printf %s "$KEY" | holdfast secrets set DESK_TOKEN'];
const DELETE_EXAMPLE = "holdfast secrets delete DESK_TOKEN";

const list = command({ name: "list", description: "List the names of secrets", examples: ["holdfast secrets"] }).action(
  async (options: JsonOption) => {
    const client = connect();
    await showList({
      ...options,
      read: (query) => client.request("GET /v1/secrets", { query }),
      cells: { NAME: (secret) => secret.name, UPDATED: (secret) => time(secret.updated_at) },
      whenEmpty: "No secrets. Store one with `holdfast secrets set NAME`.",
    });
  },
);

const set = command({
  name: "set",
  description: "Store a secret, read from standard input so that it stays out of the shell's history",
  examples: SET_EXAMPLES,
})
  .argument("<name>")
  .action(async (name: string, options: JsonOption) => {
    const client = connect();
    const value = await readSecret(`Value of ${name} (not shown):`);
    if (value === "") throw new CommandError(`The value is empty. Give it like: ${SET_EXAMPLES[1]}`);
    const reply = await client.request("PUT /v1/secrets/{name}", { params: { name }, body: { value } });
    show(options, reply, () => `Stored ${name}. An agent names it as \${secrets.${name}}.`);
  });

const remove = command({ name: "delete", description: "Delete a secret", examples: [DELETE_EXAMPLE] })
  .argument("<name>")
  .action(async (name: string, options: JsonOption) => {
    const reply = await connect().request("DELETE /v1/secrets/{name}", { params: { name } });
    show(options, reply, () => `Deleted ${name}.`);
  });

export const secrets = commandGroup({
  name: "secrets",
  description: "List, store and delete secrets; a value never comes back",
  examples: ["holdfast secrets", ...SET_EXAMPLES, DELETE_EXAMPLE],
})
  .addCommand(list, { isDefault: true })
  .addCommand(set)
  .addCommand(remove);
