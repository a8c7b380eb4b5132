// Stands in for the global in the build for Node, which has a WebSocket of its own only from version 22.
import Fallback from "ws";

export const WebSocket = globalThis.WebSocket ?? Fallback;
