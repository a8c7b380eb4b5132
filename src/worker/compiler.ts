import { createFormat } from "../config/format.ts";
import { CORE_TOOLS } from "../core/index.ts";
import { FEATURES } from "./features.ts";

/** The keys and built-in tools of the core and all features. The CLI also compiles folders with it. */
export const agentFormat = createFormat([{ tools: CORE_TOOLS }, ...FEATURES]);
