/**
 * Where this checkout departs from a release on purpose, by version. Each key is a line that `surface.test.ts` reports,
 * and its value is the start of the upgrade step in CHANGELOG.md.
 */
export const INTENDED_BREAKS = {
  "0.1.0": {
    "POST /mcp 202: application/json is gone": "The OpenAPI document no longer gives a body for the 202 of `/mcp`",
    "POST /mcp 202: text/event-stream is gone": "The OpenAPI document no longer gives a body for the 202 of `/mcp`",
    "POST /v1/agents/{agent}/helpers body.max_output_tokens: has another default":
      "Default output limits leave room for thinking",
  },
};
