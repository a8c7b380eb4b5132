import { basename } from "node:path";
import type { Document, IngestRequest } from "../../contract/documents.ts";
import { LIMITS, MIB } from "../../contract/limits.ts";
import { command, type JsonOption } from "../command.ts";
import { CommandError } from "../command-error.ts";
import { connect } from "../connect.ts";
import { plural } from "../format.ts";
import { readBytes } from "../input.ts";
import { show } from "../terminal.ts";

type Options = JsonOption & Pick<IngestRequest, "name" | "format" | "replace">;

export const ingest = command({
  name: "ingest",
  examples: [
    "holdfast ingest triage handbook.pdf",
    "holdfast ingest triage https://example.com/refunds --name refunds --replace",
    "cat talk.vtt | holdfast ingest triage - --name talk.vtt",
  ],
})
  .argument("<agent>")
  .argument("<source>", "a PDF, DOCX, PPTX, HTML, Markdown, text, SRT or VTT file; a URL; or - for standard input")
  .option("--name <name>", "store it under documents/NAME/")
  .option("--format <format>", "pdf, docx, pptx, html, md, txt, srt or vtt, if the name does not show it")
  .option("--replace", "replace an existing document with the same name")
  .action(async (agent: string, source: string, { json, ...options }: Options) => {
    const client = connect();
    const name = source === "-" ? options.name : basename(source);
    if (name === undefined) throw new CommandError("Standard input has no name. Set one with --name.");
    const isUrl = /^https?:\/\//i.test(source);
    const origin = isUrl ? { url: source } : { file: { name, base64: await readBase64(source) } };
    const document = await client.request("POST /v1/agents/{agent}/documents", {
      params: { agent },
      body: { ...options, ...origin },
    });
    show({ json }, document, describe);
  });

async function readBase64(source: string): Promise<string> {
  const bytes = await readBytes(source, LIMITS.documentBytes);
  if (bytes) return bytes.toString("base64");
  throw new CommandError(`The file is over ${LIMITS.documentBytes / MIB} MiB. Split it, and ingest the parts.`);
}

const describe = ({ name, chunks, warnings }: Document) =>
  [`Ingested ${plural(chunks, "chunk")} into documents/${name}/.`, ...warnings].join("\n");
