/** Built-in tools whose names are reserved. They can be denied or disabled, but not offered. */
export const UNBUILT_TOOLS: readonly string[] = ["send_channel"];
