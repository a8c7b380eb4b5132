import { HoldfastError } from "../../contract/errors.ts";
import type { CompletionRequest, FunctionDefinition } from "../../contract/openai.ts";
import { ownedId } from "../../storage/ids.ts";

/** What a request asks about the client's own tools. */
export interface ToolOffer {
  /** The functions that the model may call. */
  functions: FunctionDefinition[];
  mustCall: boolean;
  /** A reply has at most one call. */
  isSingle: boolean;
  /** The request used `functions`, so the reply uses `function_call`. */
  isLegacy: boolean;
}

const refuse = (message: string) => new HoldfastError("invalid_request", message);

export function offerOf(request: CompletionRequest): ToolOffer {
  const { tools, functions, tool_choice, function_call, parallel_tool_calls } = request;
  if (tools?.length && functions?.length) throw refuse("Give `tools` or `functions`, not both.");
  const isLegacy = Boolean(functions?.length);
  const all = (isLegacy ? functions : tools?.map((tool) => tool.function)) ?? [];
  const names = new Set(all.map(({ name }) => name));
  const list = isLegacy ? "functions" : "tools";
  if (names.size < all.length) throw refuse(`${list}: two have the same name. Rename one.`);

  const field = tool_choice ? "tool_choice" : "function_call";
  const { mode, only } = choiceOf(tool_choice ?? function_call ?? "auto");
  const unknown = only?.find((name) => !names.has(name));
  if (unknown !== undefined) throw refuse(`${field}: ${unknown} is not in \`${list}\`, and only those can be chosen.`);
  const allowed = mode === "none" ? [] : all.filter(({ name }) => only?.includes(name) ?? true);
  if (mode === "required" && allowed.length === 0)
    throw refuse(`${field}: a call is required, but \`${list}\` offers none.`);
  return {
    functions: allowed,
    mustCall: mode === "required",
    isSingle: isLegacy || parallel_tool_calls === false,
    isLegacy,
  };
}

function choiceOf(choice: NonNullable<CompletionRequest["tool_choice" | "function_call"]>): {
  mode: string;
  only?: string[];
} {
  if (typeof choice === "string") return { mode: choice };
  if ("name" in choice) return { mode: "required", only: [choice.name] };
  if (choice.type === "function") return { mode: "required", only: [choice.function.name] };
  return { mode: choice.allowed_tools.mode, only: choice.allowed_tools.tools.map((tool) => tool.function.name) };
}

/** A linked id names its run, so that the next run can be told what the agent did there with tools of its own. */
export const callId = (runId: string, index: number, { isLinked }: { isLinked: boolean }): string =>
  `call_${isLinked ? "r" : ""}${runId.split(".").at(-1)}_${index}`;

export function linkedRun(agent: string, text: string): string | undefined {
  const id = /\bcall_r([0-9a-f]{24})_/.exec(text)?.[1];
  return id && ownedId(agent, id);
}
