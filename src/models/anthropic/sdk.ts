// Named re-exports let the bundler drop the rest of the package, which a direct `import()` would prevent.
export { APIError, BaseAnthropic } from "@anthropic-ai/sdk";
