import type { Rotation } from "../../contract/access.ts";
import { command, commandGroup, type JsonOption } from "../command.ts";
import { CommandError } from "../command-error.ts";
import { connect } from "../connect.ts";
import { plural, time } from "../format.ts";
import { readSecret } from "../input.ts";
import { showList } from "../list.ts";
import { show } from "../terminal.ts";

const SET_EXAMPLES = ["holdfast secrets set DESK_TOKEN", 'printf %s "$KEY" | holdfast secrets set DESK_TOKEN'];
const DELETE_EXAMPLE = "holdfast secrets delete DESK_TOKEN";

const list = command({ name: "list", description: "List the names of secrets", examples: ["holdfast secrets"] }).action(
  async (options: JsonOption) => {
    await showList({
      ...options,
      read: (client, query) => client.request("GET /v1/secrets", { query }),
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
    if (value === "") throw new CommandError(`The value is empty. Example: ${SET_EXAMPLES[1]}`);
    const reply = await client.request("PUT /v1/secrets/{name}", { params: { name }, body: { value } });
    show(options, reply, () => `Stored ${name}. Agents refer to it as \${secrets.${name}}.`);
  });

const remove = command({ name: "delete", description: "Delete a secret", examples: [DELETE_EXAMPLE] })
  .argument("<name>")
  .action(async (name: string, options: JsonOption) => {
    const reply = await connect().request("DELETE /v1/secrets/{name}", { params: { name } });
    show(options, reply, () => `Deleted ${name}.`);
  });

const rotate = command({
  name: "rotate",
  description: "Re-encrypt all secrets with the configured keys, and print the next step of a key rotation",
  examples: ["wrangler secret put HOLDFAST_SECOND_SECRET_KEY && holdfast secrets rotate"],
}).action(async (options: JsonOption) => {
  const client = connect();
  const read = (cursor?: string) => client.request("POST /v1/secrets/rotate", { body: { cursor } });
  const total = await read();
  while (total.next_cursor !== null) {
    const { keys, encrypted, unreadable, next_cursor } = await read(total.next_cursor);
    if (keys !== total.keys) throw new CommandError("The keys just changed. No secret was lost; run it again.");
    Object.assign(total, { encrypted: total.encrypted + encrypted, next_cursor });
    total.unreadable.push(...unreadable);
  }
  const { next_cursor: _, ...rotation } = total;
  show(options, rotation, describeRotation);
  if (rotation.unreadable.length > 0) process.exitCode = 1;
});

function describeRotation({ keys, encrypted, unreadable }: Omit<Rotation, "next_cursor">): string {
  const done = `Re-encrypted ${plural(encrypted, "secret")}.`;
  if (unreadable.length > 0)
    return `${done} No configured key can decrypt ${unreadable.join(", ")}: store each again, or set HOLDFAST_SECOND_SECRET_KEY to its key.`;
  return keys > 1
    ? `${done} Either key now decrypts every secret.\nIn five minutes, set HOLDFAST_SECRET_KEY to the key you want to keep, delete HOLDFAST_SECOND_SECRET_KEY, and run this again.`
    : `${done} Only HOLDFAST_SECRET_KEY decrypts them.\nTo change it, set HOLDFAST_SECOND_SECRET_KEY to the new key, and run this again.`;
}

export const secrets = commandGroup({
  name: "secrets",
  examples: ["holdfast secrets", ...SET_EXAMPLES, DELETE_EXAMPLE, "holdfast secrets rotate"],
  defaultCommand: list,
  subcommands: [set, remove, rotate],
});
