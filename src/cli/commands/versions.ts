import { command, commandGroup, type JsonOption } from "../command.ts";
import { CommandError } from "../command-error.ts";
import { connect } from "../connect.ts";
import { excerpt, plural, time } from "../format.ts";
import { type ListOptions, limitOption, showList } from "../list.ts";
import { show } from "../terminal.ts";

const EXAMPLES = {
  list: "holdfast versions triage memory/user_tea.md",
  diff: "holdfast versions diff triage VERSION_ID",
  restore: "holdfast versions restore triage VERSION_ID",
  redact: "holdfast versions redact triage VERSION_ID --yes",
};

const list = command({ name: "list", description: "List versions, newest first", examples: [EXAMPLES.list] })
  .argument("<agent>")
  .argument("[path]", "filter by file")
  .addOption(limitOption())
  .action(async (agent: string, path: string | undefined, options: ListOptions) => {
    await showList({
      ...options,
      read: (client, page) =>
        client.request("GET /v1/agents/{agent}/versions", { params: { agent }, query: { path, ...page } }),
      cells: {
        ID: (version) => version.id,
        PATH: ({ path, deleted, redacted }) => path + (deleted ? " (deleted)" : redacted ? " (redacted)" : ""),
        CREATED: (version) => time(version.created_at),
        AUTHOR: (version) => version.author,
        RUN: (version) => version.run_id ?? "",
        MESSAGE: (version) => excerpt(version.message, 40),
      },
      whenEmpty: "No versions. Paths are relative to the agent's folder, like memory/INDEX.md.",
    });
  });

const versionCommand = (name: keyof typeof EXAMPLES, description: string) =>
  command({ name, description, examples: [EXAMPLES[name]] })
    .argument("<agent>")
    .argument("<id>", "the version");

const diff = versionCommand("diff", "Show what a version changed")
  .option("--from <id>", "compare with this version, instead of the previous one")
  .action(async (agent: string, id: string, options: JsonOption & { from?: string }) => {
    const request = { params: { agent, id }, query: { from: options.from } };
    const reply = await connect().request("GET /v1/agents/{agent}/versions/{id}/diff", request);
    show(options, reply, ({ path, diff }) =>
      diff === null ? `${path} is not text, or too large to compare.` : diff.replace(/\n$/, "") || "They are the same.",
    );
  });

const restore = versionCommand("restore", "Commit an earlier version again").action(
  async (agent: string, id: string, options: JsonOption) => {
    const reply = await connect().request("POST /v1/agents/{agent}/versions/{id}/restore", { params: { agent, id } });
    show(options, reply, ({ changed: [path] }) => (path ? `Restored ${path}.` : "The file already matches."));
  },
);

const redact = versionCommand("redact", "Permanently erase an earlier version's content")
  .option("--yes", "confirm that it cannot be undone")
  .action(async (agent: string, id: string, options: JsonOption & { yes?: boolean }) => {
    if (!options.yes) throw new CommandError("Redacting cannot be undone. Add --yes to confirm.");
    const reply = await connect().request("POST /v1/agents/{agent}/versions/{id}/redact", { params: { agent, id } });
    show(options, reply, ({ redacted }) => `Redacted ${plural(redacted.length, "version")}.`);
  });

export const versions = commandGroup({
  name: "versions",
  examples: Object.values(EXAMPLES),
  defaultCommand: list,
  subcommands: [diff, restore, redact],
});
