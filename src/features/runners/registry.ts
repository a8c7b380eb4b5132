import { HoldfastError } from "../../contract/errors.ts";
import { RUNNER_LIMITS } from "../../contract/runners.ts";
import type { Records } from "./records.ts";

/** A namespace cannot be listed, so the object of this name, which no runner can have, keeps the others' names. */
export const REGISTER = "(register)";

export function enrol(records: Records, name: string): void {
  const names = records.members("names");
  if (names.length >= RUNNER_LIMITS.runners && !names.includes(name)) {
    const message = `There are ${RUNNER_LIMITS.runners} runners, which is the most. Free a name with \`holdfast runner forget\`.`;
    throw new HoldfastError("too_large", message);
  }
  records.add("names", name);
}
