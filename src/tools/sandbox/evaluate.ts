import { HoldfastError } from "../../contract/errors.ts";

export interface Program {
  code: string;
  /** JSON values that the code sees as global variables. */
  globals?: Record<string, unknown>;
}

/** The value of the code's last expression, as JSON data. Throws `tool_failed` if it throws or passes a limit. */
export async function evaluate(_program: Program): Promise<{ value: unknown; printed: string }> {
  throw new HoldfastError("tool_failed", "The sandbox is not built yet.");
}
