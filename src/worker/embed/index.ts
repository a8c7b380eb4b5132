/** The package's main export: Holdfast inside a Worker of your own. See docs/embedding.md. */
export { createHoldfast, type Holdfast, type HoldfastOptions } from "./create.ts";
export type { Plugin, PluginCall, PluginEvents, PluginHooks, PluginReply } from "./plugin.ts";
export type { ModelCall, ModelReply, ModelRequest, Provider } from "./provider.ts";
export { type Tool, type ToolCall, ToolError, tool } from "./tool.ts";
