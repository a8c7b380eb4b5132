import type { Completion, CompletionMessage } from "../../contract/openai.ts";
import type { Run } from "../../contract/runs.ts";
import { findJson } from "../../core/index.ts";
import { callId, type ToolOffer } from "./openai-tools.ts";
import type { Moment } from "./watch.ts";

type Choice = Pick<Completion["choices"][number], "message" | "finish_reason">;

const choice = (
  finish_reason: Choice["finish_reason"],
  fields: Omit<CompletionMessage, "role" | "refusal">,
): Choice => ({ finish_reason, message: { role: "assistant", refusal: null, ...fields } });

/** Makes a completion's message from a run and its events. */
export class Reply {
  /** The model's text may not be the message's, so none of it can be streamed early. */
  readonly isHeld: boolean;
  readonly #offer: ToolOffer;
  readonly #stops: string[];
  /** The client's names for its tools, by alias. */
  readonly #names: Map<string, string>;
  /** The calls of those tools in the latest turn that have passed the gate. */
  #calls: { name: string; arguments: string }[] = [];

  constructor(offer: ToolOffer, aliases: Map<string, string>, stops: string[]) {
    this.#offer = offer;
    this.#stops = stops.filter((stop) => stop !== "");
    this.#names = new Map([...aliases].map(([name, alias]) => [alias, name]));
    this.isHeld = offer.mustCall || this.#stops.length > 0;
  }

  add({ event, data }: Moment): void {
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
    if (this.#calls.length > 0) return this.#handOver(run, content);
    // A client that asks for JSON parses the content as it is.
    return choice("stop", { content: output_json === undefined ? content : findJson(text) });
  }

  #handOver({ id, tool_calls: made }: Run, content: string): Choice {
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
