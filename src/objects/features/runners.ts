import type { Extension } from "../../runs/extension.ts";
import type { Kit } from "./kit.ts";

export function wireRunners(_kit: Kit): Extension {
  return {};
}
