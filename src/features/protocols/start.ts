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

export type CallerContext = Pick<CallContext, "platform" | "caller">;

/** A request in any of these protocols, normalized. */
export interface ProtocolRequest extends RunOptions, Pick<RunRequest, "priorCalls" | "chatMessage"> {
  session?: string;
  attachments?: Attachment[];
  clientTools?: Conversation["clientTools"];
}

/** A run, with its first events. */
export interface StartedRun {
  agent: string;
  id: string;
  session?: string;
  page: EventPage;
}

/** Starts a run. These callers cannot poll for an answer, so a paused agent rejects the run instead of queuing it. */
export async function startProtocolRun(
  { platform, caller }: CallerContext,
  agent: string,
  { session, attachments, priorCalls, chatMessage, ...options }: ProtocolRequest,
  start: { id?: string; key?: string; onBusy?: StartOptions["onBusy"] } = {},
): Promise<StartedRun> {
  const base: RunRequest = {
    task: { kind: "conversation", ...options },
    trigger: "api",
    session: session ?? null,
    ancestors: [],
    ...(priorCalls?.length && { priorCalls }),
    chatMessage,
  };
  const request = attachments?.length ? await withAttachments(agentOf(platform, agent), base, attachments) : base;
  const { id, page } = await agentOf(platform, agent).streamRun(
    request,
    { ...start, fingerprint: start.key ? fingerprintOf(request) : null, onPause: "reject", actor: actorOf(caller) },
    0,
  );
  return { agent, id, session, page };
}

/** Every agent that the caller may see, for the protocols whose lists have no pages. */
export async function allAgents({ platform, caller }: CallerContext, cursor?: string): Promise<AgentSummary[]> {
  const { items, next_cursor } = await fleetOf(platform).listAgents({ limit: LIMITS.pageSize, cursor }, caller.agents);
  return next_cursor === null ? items : [...items, ...(await allAgents({ platform, caller }, next_cursor))];
}

/** The input of a message that is only files. */
export const FILES_ONLY_INPUT = "(See the attachments.)";

const WithFiles = z.object({ files: Attachments });

/** Only `data:` URLs: fetching any other would let a caller aim the Worker at a host. */
export function parseDataUrl(url: string): { media_type?: string; base64: string } | undefined {
  const [head, media_type] = /^data:([^;,]{1,100})(?:;[^;,]{1,200}){0,5}?;base64,/i.exec(url) ?? [];
  return head ? { media_type, base64: url.slice(head.length) } : undefined;
}

export function toAttachments(urls: string[]): Attachment[] {
  const files = urls.map(parseDataUrl);
  if (files.includes(undefined))
    throw new HoldfastError("invalid_request", "Holdfast fetches no files. Send each as a data: URL in base64.");
  return parseOrThrow(WithFiles, { files }).files;
}
