import type { CodeOutline } from "../config/agent-spec.ts";
import type { CodeProviders } from "../models/code.ts";
import type { Tool } from "./tools/tool.ts";
import type { AskPlugin } from "./tools/user-hooks.ts";

/** The options of `createHoldfast`, converted to the runtime's types, with the Worker's `env` bound. */
export interface Code extends CodeOutline {
  tools: Tool[];
  plugins: ReadonlyMap<string, AskPlugin>;
  providers: CodeProviders;
}
