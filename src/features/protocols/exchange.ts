import * as z from "zod";
import type { AgentSummary } from "../../contract/agents.ts";
import { type Attachment, Attachments } from "../../contract/attachments.ts";
import { HoldfastError } from "../../contract/errors.ts";
import { LIMITS } from "../../contract/limits.ts";
import type { RunOptions } from "../../contract/runs.ts";
import { parseOrThrow } from "../../contract/validation.ts";
import {
  actorOf,
  agentOf,
  type CallContext,
  type Conversation,
  type EventPage,
  fingerprintOf,
  fleetOf,
  type RunRequest,
  type StartOptions,
  withAttachments,
} from "../../core/index.ts";

export type Asker = Pick<CallContext, "platform" | "caller">;

/** What a request in any of these protocols comes down to. */
export interface Question extends RunOptions, Pick<RunRequest, "priorCalls" | "chatMessage"> {
  session?: string;
  attachments?: Attachment[];
  clientTools?: Conversation["clientTools"];
}

/** A run, with its first events. */
export interface Exchange {
  agent: string;
  id: string;
  session?: string;
  page: EventPage;
}

/** Starts a run. These callers cannot come back for an answer, so a paused agent refuses them and queues nothing. */
export async function ask(
  { platform, caller }: Asker,
  agent: string,
  { session, attachments, priorCalls, chatMessage, ...options }: Question,
  start: { id?: string; key?: string; onBusy?: StartOptions["onBusy"] } = {},
): Promise<Exchange> {
  const asked: RunRequest = {
    task: { kind: "conversation", ...options },
    trigger: "api",
    session: session ?? null,
    ancestors: [],
    ...(priorCalls?.length && { priorCalls }),
    chatMessage,
  };
  const request = attachments?.length ? await withAttachments(agentOf(platform, agent), asked, attachments) : asked;
  const { id, page } = await agentOf(platform, agent).streamRun(
    request,
    { ...start, fingerprint: start.key ? fingerprintOf(request) : null, onPause: "reject", actor: actorOf(caller) },
    0,
  );
  return { agent, id, session, page };
}

/** Every agent that the caller may see, for the protocols whose lists have no pages. */
export async function allAgents({ platform, caller }: Asker, cursor?: string): Promise<AgentSummary[]> {
  const { items, next_cursor } = await fleetOf(platform).listAgents({ limit: LIMITS.pageSize, cursor }, caller.agents);
  return next_cursor === null ? items : [...items, ...(await allAgents({ platform, caller }, next_cursor))];
}

/** The input of a message that is only files. */
export const ONLY_FILES = "(See the attachments.)";

const WithFiles = z.object({ files: Attachments });

/** Only `data:` URLs: fetching any other would let a caller aim the Worker at a host. */
export function fileAt(url: string): { media_type?: string; base64: string } | undefined {
  const [head, media_type] = /^data:([^;,]{1,100})(?:;[^;,]{1,200}){0,5}?;base64,/i.exec(url) ?? [];
  return head ? { media_type, base64: url.slice(head.length) } : undefined;
}

export function attachmentsAt(urls: string[]): Attachment[] {
  const files = urls.map(fileAt);
  if (files.includes(undefined))
    throw new HoldfastError("invalid_request", "Holdfast fetches no files. Send each as a data: URL in base64.");
  return parseOrThrow(WithFiles, { files }).files;
}
