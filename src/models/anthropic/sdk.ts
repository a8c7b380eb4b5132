// Imported by name here, so that the bundle leaves out the rest of the package, as `import()` of it would not.
export { APIError, BaseAnthropic } from "@anthropic-ai/sdk";
