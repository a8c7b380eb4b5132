import { HoldfastError } from "../../contract/errors.ts";
import type { ChatMessage } from "../../contract/openai.ts";
import type { Round } from "../../core/index.ts";
import { derivedId } from "../../storage/ids.ts";
import { FILES_ONLY_INPUT } from "./start.ts";

/** A message, with what Holdfast knows about it. */
export interface Annotated {
  message: ChatMessage;
  filesLeftOut: number;
  /** What the agent did with its own tools before it wrote the message. */
  ownCalls: Round["ownCalls"];
}

interface Turn {
  attributes: { role: string; name?: string; id?: string };
  text: string;
}

const CONTINUE = "Go on from there.";
const AFTER_RESULTS = "Those tool calls have been made, so do not repeat them. Go on from their results.";

/** Earlier turns are unverified caller data, so they go into the input, where hooks and reviews see them. */
export function inputOf(messages: Annotated[], aliases: Round["aliases"]): string {
  const turns = messages.flatMap((message) => turnsOf(message, aliases));
  const last = turns.at(-1);
  if (!last) throw new HoldfastError("invalid_request", "messages: none has anything to answer. Add a user message.");

  const { role } = last.attributes;
  const [earlier, request] =
    role === "user" ? [turns.slice(0, -1), last.text] : [turns, role === "tool_result" ? AFTER_RESULTS : CONTINUE];
  if (earlier.length === 0) return request;
  // The tag holds a hash of the texts, so none of them can close it.
  const tag = `turn-${derivedId(JSON.stringify(earlier)).slice(0, 6)}`;
  const transcript = earlier.map(({ attributes, text }) => {
    const shown = Object.entries(attributes).flatMap(([key, value]) =>
      value ? `${key}=${JSON.stringify(value)}` : [],
    );
    return `<${tag} ${shown.join(" ")}>\n${text}\n</${tag}>`;
  });
  return `The conversation so far, in which you are the assistant:\n${transcript.join("\n")}\n\n${request}`;
}

function turnsOf({ message, filesLeftOut, ownCalls }: Annotated, aliases: Round["aliases"]): Turn[] {
  const { role, name, tool_call_id: id } = message;
  const known = (tool?: string | null) => (tool ? (aliases.get(tool) ?? tool) : undefined);
  const text = [
    textOf(message) || (filesOf(message).length > filesLeftOut ? FILES_ONLY_INPUT : ""),
    filesLeftOut > 0 ? `[Files of this message that are no longer shown: ${filesLeftOut}]` : "",
  ]
    .filter(Boolean)
    .join("\n");
  if (role === "tool" || role === "function")
    return [{ attributes: { role: "tool_result", name: known(name), id: id ?? undefined }, text }];

  return [
    ...ownCalls.flatMap(({ name, input, output }) => [
      { attributes: { role: "tool_call", name }, text: input },
      { attributes: { role: "tool_result", name }, text: output },
    ]),
    ...(text === "" ? [] : [{ attributes: { role }, text }]),
    ...callsOf(message).map(({ id, function: call }) => ({
      attributes: { role: "tool_call", name: known(call.name), id },
      text: call.arguments ?? "{}",
    })),
  ];
}

export const callsOf = ({ tool_calls, function_call }: ChatMessage): NonNullable<ChatMessage["tool_calls"]> => [
  ...(tool_calls ?? []),
  ...(function_call ? [{ function: function_call }] : []),
];

const partsOf = ({ content }: ChatMessage) =>
  typeof content === "string" ? [{ type: "text" as const, text: content }] : (content ?? []);

export function textOf(message: ChatMessage): string {
  const text = partsOf(message)
    .flatMap((part) => (part.type === "text" ? part.text : part.type === "refusal" ? part.refusal : []))
    .join("\n");
  return /\S/.test(text) ? text : "";
}

export const filesOf = (message: ChatMessage): string[] =>
  partsOf(message).flatMap((part) =>
    part.type === "image_url" ? part.image_url.url : part.type === "file" ? part.file.file_data : [],
  );
