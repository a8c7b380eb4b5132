/** Keys of `agent.yaml` that are reserved, and refused rather than ignored. */
export const UNBUILT_KEYS: readonly string[] = [
  "memory",
  "output_schema",
  "approval_timeout_s",
  "web_hosts",
  "mcp_servers",
  "review",
  "schedules",
  "webhooks",
  "alerts",
  "hooks",
];

/** Built-in tools whose names are reserved. They can be denied or disabled, but not offered. */
export const UNBUILT_TOOLS: readonly string[] = [
  "search_memory",
  "write_file",
  "edit_file",
  "list_files",
  "grep_files",
  "delete_file",
  "web_fetch",
  "run_code",
  "ask_user",
  "send_channel",
];
