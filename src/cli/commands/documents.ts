import type { Document } from "../../contract/documents.ts";
import { command, commandGroup, type JsonOption } from "../command.ts";
import { connect } from "../connect.ts";
import { type DraftFlags, draft, withDraftOptions } from "../draft.ts";
import { count, excerpt, time } from "../format.ts";
import { showList } from "../list.ts";
import { show } from "../terminal.ts";

const list = command({
  name: "list",
  description: "List an agent's documents",
  examples: ["holdfast documents triage"],
})
  .argument("<agent>")
  .action(async (agent: string, options: JsonOption) => {
    await showList<Document>({
      ...options,
      read: (client, query) => client.request("GET /v1/agents/{agent}/documents", { params: { agent }, query }),
      cells: {
        NAME: ({ name }) => name,
        CHUNKS: ({ chunks }) => count(chunks),
        INGESTED: ({ created_at }) => time(created_at),
        SOURCE: ({ source }) => excerpt(source),
      },
      whenEmpty: `${agent} has no documents. Add one with \`holdfast ingest\`.`,
    });
  });

const distill = withDraftOptions(
  command({
    name: "distill",
    description: "Propose wiki pages, or a skill, from a document",
    examples: [
      "holdfast documents distill triage handbook.pdf",
      "holdfast documents distill triage how-to.md --into skill",
    ],
  }),
)
  .argument("<agent>")
  .argument("<name>")
  .option("--into <kind>", "wiki or skill", "wiki")
  .action((agent: string, name: string, options: DraftFlags & { into: "wiki" | "skill" }) =>
    draft(options, (client, { body, signal }) =>
      client.request("POST /v1/agents/{agent}/documents/{name}/distill", {
        params: { agent, name },
        body: { ...body, into: options.into },
        signal,
      }),
    ),
  );

const remove = command({
  name: "delete",
  description: "Delete a document's chunks",
  examples: ["holdfast documents delete triage handbook.pdf"],
})
  .argument("<agent>")
  .argument("<name>")
  .action(async (agent: string, name: string, options: JsonOption) => {
    const reply = await connect().request("DELETE /v1/agents/{agent}/documents/{name}", { params: { agent, name } });
    show(options, reply, () => `Deleted ${name}. Its versions are kept.`);
  });

export const documents = commandGroup({
  name: "documents",
  examples: ["holdfast documents triage", "holdfast documents distill triage handbook.pdf"],
  defaultCommand: list,
  subcommands: [distill, remove],
});
