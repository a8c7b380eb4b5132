import { HoldfastError } from "../../contract/errors.ts";
import type { CompletionRequest } from "../../contract/openai.ts";
import { RunOptions } from "../../contract/runs.ts";
import { parseOrRefuse } from "../../contract/validation.ts";
import { derivedId } from "../../storage/ids.ts";
import { toJsonSchema } from "../generated-schema.ts";
import { ONLY_FILES, type Question } from "./exchange.ts";
import { chooseFiles } from "./openai-files.ts";

type Message = CompletionRequest["messages"][number];

export function questionOf(request: CompletionRequest): Question {
  const { messages, response_format: format } = request;
  const isSystem = ({ role }: Message) => role === "system" || role === "developer";
  const turns = messages.filter((message) => !isSystem(message));
  const { attachments, leftOut } = chooseFiles(
    turns.map(filesOf),
    turns.findLastIndex(({ role }) => role === "user"),
  );
  const options = parseOrRefuse(RunOptions, {
    input: inputOf(turns, leftOut),
    instructions: messages.filter(isSystem).map(textOf).join("\n\n") || undefined,
    max_output_tokens: request.max_completion_tokens ?? request.max_tokens ?? undefined,
    temperature: request.temperature ?? undefined,
    output_schema:
      format && format.type !== "text"
        ? toJsonSchema((format.type === "json_schema" && format.json_schema.schema) || { type: "object" }, "drop")
        : undefined,
  });
  return { ...options, attachments };
}

/** Earlier turns are only the caller's word, so they go into the input, where hooks and reviews see them. */
function inputOf(messages: Message[], leftOut: number[]): string {
  const turns = messages
    .map((message, index) => ({ role: message.role, text: withFiles(message, leftOut[index] ?? 0) }))
    .filter(({ text }) => text !== "");
  const last = turns.at(-1);
  if (!last) throw new HoldfastError("invalid_request", "messages: none has anything to answer. Add a user message.");

  const [earlier, request] = last.role === "user" ? [turns.slice(0, -1), last.text] : [turns, "Go on from there."];
  if (earlier.length === 0) return request;
  // The tag holds a hash of the texts, so none of them can close it.
  const tag = `turn-${derivedId(JSON.stringify(earlier)).slice(0, 6)}`;
  const transcript = earlier.map(({ role, text }) => `<${tag} role="${role}">\n${text}\n</${tag}>`).join("\n");
  return `The conversation so far, in which you are the assistant:\n${transcript}\n\n${request}`;
}

function withFiles(message: Message, leftOut: number): string {
  const text = textOf(message) || (filesOf(message).length > leftOut ? ONLY_FILES : "");
  return leftOut === 0 ? text : `${text}\n[Files of this message that are no longer shown: ${leftOut}]`.trimStart();
}

const partsOf = ({ content }: Message) =>
  typeof content === "string" ? [{ type: "text" as const, text: content }] : (content ?? []);

function textOf(message: Message): string {
  const text = partsOf(message)
    .flatMap((part) => (part.type === "text" ? part.text : part.type === "refusal" ? part.refusal : []))
    .join("\n");
  return /\S/.test(text) ? text : "";
}

const filesOf = (message: Message): string[] =>
  partsOf(message).flatMap((part) =>
    part.type === "image_url" ? part.image_url.url : part.type === "file" ? part.file.file_data : [],
  );
