import { type Attachment, Attachments } from "../../contract/attachments.ts";
import { LIMITS } from "../../contract/limits.ts";
import type { ChatMessage, CompletionRequest } from "../../contract/openai.ts";
import { RunOptions } from "../../contract/runs.ts";
import { parseOrThrow } from "../../contract/validation.ts";
import { agentOf, type Platform, type Round, toJsonSchema } from "../../core/index.ts";
import { derivedId } from "../../storage/ids.ts";
import { linkedRun, type ToolOffer } from "./openai-tools.ts";
import { callsOf, filesOf, inputOf, textOf } from "./openai-transcript.ts";
import { type ProtocolRequest, parseDataUrl, toAttachments } from "./start.ts";

/** Each linked round costs a read of its run. */
const MAX_LINKED_ROUNDS = 100;

const FIRST_ROUND: Round = { aliases: new Map(), ownCalls: [], priorCalls: [] };

const isSystem = ({ role }: ChatMessage) => role === "system" || role === "developer";

/** The run that a request asks for, and the names under which its model knows the client's tools. */
export async function toProtocolRequest(
  platform: Platform,
  request: CompletionRequest,
  { offer, withOlderFiles }: { offer: ToolOffer; withOlderFiles: boolean },
): Promise<{ runInput: ProtocolRequest; aliases: Round["aliases"] }> {
  const { model: agent, messages, response_format: format } = request;
  const turns = messages.filter((message) => !isSystem(message));
  const { links, ...rounds } = roundsIn(agent, turns);
  const tools = offer.functions.map(({ name }) => name);
  const { aliases, ownCalls, priorCalls } =
    tools.length + rounds.runIds.length > 0
      ? await agentOf(platform, agent).prepareRound({ tools, ...rounds })
      : FIRST_ROUND;

  const lastUser = turns.findLastIndex(({ role }) => role === "user");
  const { attachments, leftOut } = chooseFiles(turns.map(filesOf), lastUser, { withOlder: withOlderFiles });
  const annotated = turns.map((message, index) => ({
    message,
    filesLeftOut: leftOut[index] ?? 0,
    ownCalls: links.has(index) ? ownCalls.filter(({ runId }) => runId === links.get(index)) : [],
  }));
  const schema = (format?.type === "json_schema" && format.json_schema.schema) || { type: "object" };
  const options = parseOrThrow(RunOptions, {
    input: inputOf(annotated, aliases),
    instructions: [...messages.filter(isSystem).map(textOf), ...guidanceFor(offer, aliases)].join("\n\n") || undefined,
    max_output_tokens: request.max_completion_tokens ?? request.max_tokens ?? undefined,
    temperature: request.temperature ?? undefined,
    output_schema: format && format.type !== "text" ? toJsonSchema(schema, "drop") : undefined,
  });

  const definitions = offer.functions.map(({ name, description, parameters }) => ({
    name: aliases.get(name) ?? name,
    description: description ?? "",
    inputSchema: { ...toJsonSchema(parameters ?? { properties: {} }, "drop"), type: "object" },
  }));
  const clientTools = tools.length > 0 ? { definitions, mustCall: offer.mustCall, request: rounds.request } : undefined;
  return { runInput: { ...options, attachments, clientTools, priorCalls }, aliases };
}

/** The rounds of tool calls since the assistant's last answer. `links` has their runs, by the index of the message. */
function roundsIn(agent: string, turns: ChatMessage[]) {
  const answered = turns.findLastIndex((message) => message.role === "assistant" && callsOf(message).length === 0);
  const first = turns.findIndex((message, index) => index > answered && message.role === "assistant");
  const found = turns.flatMap((message, index) => {
    if (index <= answered || message.role !== "assistant") return [];
    const runId = linkedRun(agent, callsOf(message)[0]?.id ?? textOf(message));
    return runId ? [[index, runId] as const] : [];
  });
  const links = new Map(found.slice(-MAX_LINKED_ROUNDS));
  const request = derivedId(JSON.stringify(turns.slice(0, first === -1 ? undefined : first).map(textOf)));
  return { links, runIds: [...new Set(links.values())], request };
}

function guidanceFor({ mustCall, isSingle }: ToolOffer, aliases: Round["aliases"]): string[] {
  const names = [...aliases.values()].join(", ");
  const renamed = [...aliases].filter(([name, alias]) => name !== alias);
  return [
    ...renamed.map(([name, alias]) => `Where the caller refers to its tool ${name}, it means ${alias}.`),
    ...(mustCall ? [`Do not answer in words. Finish with a call of one of these tools: ${names}.`] : []),
    ...(isSingle && names ? [`Call only one of these tools at a time: ${names}.`] : []),
  ];
}

/**
 * A client sends all of a chat's files with every request. Those of the message at `lastUser` must be valid. Of the
 * others, the newest that fit in a run are kept, so that an old file never breaks a chat.
 * `leftOut` has the number of dropped files for each message.
 */
function chooseFiles(
  urlsByMessage: string[][],
  lastUser: number,
  { withOlder }: { withOlder: boolean },
): { attachments: Attachment[]; leftOut: number[] } {
  const chosen = urlsByMessage.map((urls, index) => (index === lastUser ? toAttachments(urls) : []));
  const all = chosen.flat();
  let chars = all.reduce((sum, { base64 }) => sum + base64.length, 0);

  for (const [index, urls] of [...urlsByMessage.entries()].reverse()) {
    for (const url of withOlder && index !== lastUser ? urls.toReversed() : []) {
      if (all.length === LIMITS.attachments) break;
      const [file] = Attachments.safeParse([parseDataUrl(url)]).data ?? [];
      if (!file || ((chars + file.base64.length) * 3) / 4 > LIMITS.attachedBytes) continue;
      chars += file.base64.length;
      all.push(file);
      chosen[index]?.unshift(file);
    }
  }
  return {
    attachments: chosen.flat(),
    leftOut: urlsByMessage.map((urls, index) => urls.length - (chosen[index]?.length ?? 0)),
  };
}
