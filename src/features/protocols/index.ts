import type { Feature } from "../../core/index.ts";

/** Serves agents over third-party protocols: OpenAI's, MCP, the AI SDK's `useChat`, and the vault format's. */
export const protocols: Feature = {
  routes: () => import("./routes.ts"),
};
