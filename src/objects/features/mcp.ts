import type { Extension } from "../../runs/extension.ts";
import type { Kit } from "./kit.ts";

export function wireMcp(_kit: Kit): Extension {
  return {};
}
