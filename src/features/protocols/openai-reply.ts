import { HTTP_STATUS_BY_CODE } from "../../contract/errors.ts";
import type { ErrorObject } from "../../contract/fields.ts";
import type { Completion, CompletionMessage } from "../../contract/openai.ts";
import type { Run } from "../../contract/runs.ts";
import { findJson } from "../../core/index.ts";
import { callId, type ToolOffer } from "./openai-tools.ts";
import type { WatchEvent } from "./watch.ts";

type Choice = Pick<Completion["choices"][number], "message" | "finish_reason">;

const choice = (
  finish_reason: Choice["finish_reason"],
  fields: Omit<CompletionMessage, "role" | "refusal">,
): Choice => ({ finish_reason, message: { role: "assistant", refusal: null, ...fields } });

/** Makes a completion's message from a run and its events. */
export class Reply {
  /** Whether the message may differ from the model's text, in which case nothing is streamed early. */
  readonly isHeld: boolean;
  readonly #offer: ToolOffer;
  readonly #stops: string[];
  /** The client's names for its tools, by alias. */
  readonly #names: Map<string, string>;
  /** The latest turn's calls of those tools that passed the permission checks. */
  #calls: { name: string; arguments: string }[] = [];

  constructor(offer: ToolOffer, aliases: Map<string, string>, stops: string[]) {
    this.#offer = offer;
    this.#stops = stops.filter((stop) => stop !== "");
    this.#names = new Map([...aliases].map(([name, alias]) => [alias, name]));
    this.isHeld = offer.mustCall || this.#stops.length > 0;
  }

  add({ event, data }: WatchEvent): void {
    if (event === "model.ended") this.#calls = [];
    if (event !== "tool.started") return;
    const name = this.#names.get(data.name);
    if (name !== undefined) this.#calls.push({ name, arguments: JSON.stringify(data.input) });
  }

  /** Undefined for a run that has no answer. */
  choiceFor(run: Run): Choice | undefined {
    const { status, error, output, output_json } = run;
    const text = output ?? "";
    const content = text.slice(0, Math.min(...this.#stops.map((stop) => text.indexOf(stop)).filter((at) => at >= 0)));
    if (status !== "succeeded")
      return error?.code === "output_truncated" && output ? choice("length", { content }) : undefined;
    if (this.#calls.length > 0) return this.#toolCallChoice(run, content);
    // A client that asks for JSON parses the content as it is.
    return choice("stop", { content: output_json === undefined ? content : findJson(text) });
  }

  #toolCallChoice({ id, tool_calls: made }: Run, content: string): Choice {
    const isLinked = made.some(({ name }) => !this.#names.has(name));
    if (this.#offer.isLegacy) {
      // A `function_call` has no id, so the link goes in a comment, which Markdown does not show.
      const link = isLinked ? `<!-- ${callId(id, 0, { isLinked })} -->` : "";
      return choice("function_call", { content: content + link, function_call: this.#calls[0] });
    }
    const tool_calls = this.#calls
      .slice(0, this.#offer.isSingle ? 1 : undefined)
      .map((call, index) => ({ id: callId(id, index, { isLinked }), type: "function" as const, function: call }));
    return choice("tool_calls", { content, tool_calls });
  }
}

const STATUSES: Partial<Record<string, number>> = {
  ...HTTP_STATUS_BY_CODE,
  context_overflow: 400,
  budget_exceeded: 402,
  approval_required: 409,
  agent_paused: 409,
  cancelled: 409,
  provider_error: 502,
  still_running: 504,
  timed_out: 504,
};

const TYPES: Partial<Record<number, string>> = {
  401: "authentication_error",
  402: "insufficient_quota",
  403: "permission_error",
  429: "rate_limit_error",
};

const statusOf = (code: string) => STATUSES[code] ?? 500;

export function errorBody({ code, message, details }: ErrorObject) {
  const status = statusOf(code);
  const type = TYPES[status] ?? (status < 500 ? "invalid_request_error" : "server_error");
  return { error: { message, type, param: null, code, details } };
}

/** OpenAI's clients retry a 409 or a 5xx unless told not to, and each retry would be a new, billed run. */
export function openAiError(error: ErrorObject): Response {
  const headers = { "x-should-retry": String(error.code === "too_many_queued") };
  return Response.json(errorBody(error), { status: statusOf(error.code), headers });
}
