import type { CodeOutline } from "../config/agent-spec.ts";
import type { CodeProviders } from "../models/code.ts";
import type { AskPlugin } from "./tools/hooks.ts";
import type { Tool } from "./tools/tool.ts";

/** The options of `createHoldfast`, converted to the runtime's types, with the Worker's `env` bound. */
export interface Code extends CodeOutline {
  tools: Tool[];
  plugins: ReadonlyMap<string, AskPlugin>;
  providers: CodeProviders;
}
