/** Keys of `agent.yaml` that are reserved, and refused rather than ignored. */
export const UNBUILT_KEYS: readonly string[] = ["memory"];

/** Built-in tools whose names are reserved. They can be denied or disabled, but not offered. */
export const UNBUILT_TOOLS: readonly string[] = ["search_memory", "send_channel"];
