import { parseArguments } from "../normalize.ts";
import type { JsonObject, Message, ModelRequest, Part, TextFormat, ToolDefinition } from "../types.ts";

const EXAMPLE = { PARAMETER: "VALUE" };
const NO_MORE_CALLS = "You may call no more tools. Answer from what you have.";

/** Rewrites a request for a model without native tool calling: tools go in the prompt, calls and results in text. */
export function withTextTools(request: ModelRequest, format: TextFormat): ModelRequest {
  const instructions = request.tools.length > 0 ? [toolInstructions(request.tools, format)] : [];
  const names = new Map<string, string>();
  const messages = request.messages.map((message): Message => {
    switch (message.role) {
      case "user":
        return message;
      case "assistant":
        for (const part of message.parts) if (part.type === "tool_call") names.set(part.id, part.name);
        return { role: "assistant", parts: message.parts.map((part) => asText(part, format)) };
      default:
        return { role: "user", text: writeResult(names.get(message.callId), message.text) };
    }
  });
  if (request.withholdTools) messages.push({ role: "user", text: NO_MORE_CALLS });
  return { ...request, tools: [], system: [...request.system, ...instructions], messages };
}

function toolInstructions(tools: ToolDefinition[], format: TextFormat): string {
  const listed = tools.map(({ name, description, inputSchema: parameters }) =>
    JSON.stringify({ type: "function", function: { name, description, parameters } }),
  );
  return [
    "# Tools",
    `<tools>\n${listed.join("\n")}\n</tools>`,
    // Small models copy whatever comes last and emit any tag that is mentioned. So the example goes last, and the
    // result tag is never mentioned.
    "If you need no tool, or have its result, answer in plain text. Never make up a result. " +
      "To call a tool, write this on a new line, once for each call, and then stop:",
    writeCall("TOOL_NAME", EXAMPLE, format),
  ].join("\n\n");
}

function asText(part: Part, format: TextFormat): Part {
  if (part.type !== "tool_call") return part;
  return { type: "text", text: writeCall(part.name, parseArguments(part.arguments) ?? {}, format) };
}

export function writeCall(name: string, input: JsonObject, format: TextFormat): string {
  if (format === "json") return JSON.stringify({ name, parameters: input });
  if (format !== "hermes_xml") return `<tool_call>\n${JSON.stringify({ name, arguments: input })}\n</tool_call>`;
  const parameters = Object.entries(input).map(
    ([key, value]) =>
      `<parameter=${key}>\n${typeof value === "string" ? value : JSON.stringify(value)}\n</parameter>\n`,
  );
  return `<tool_call>\n<function=${name}>\n${parameters.join("")}</function>\n</tool_call>`;
}

/** Escapes the tag, so that an untrusted result cannot close it and impersonate the user. */
const writeResult = (name: string | undefined, text: string) =>
  `<tool_response>\n${name ?? "The tool"}: ${text.replace(/<(?=\s{0,8}\/?\s{0,8}tool_response)/gi, "&lt;")}\n</tool_response>`;
