import type { Feature } from "../../core/index.ts";

/** Other people's protocols, served by an agent: OpenAI's, MCP, the AI SDK's `useChat`, and the vault format's. */
export const protocols: Feature = {
  routes: () => import("./routes.ts"),
};
