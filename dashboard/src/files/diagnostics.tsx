import { Link } from "wouter";
import type { Diagnostic } from "../../../src/contract/agents.ts";
import { ApiError } from "../../../src/sdk/client/index.ts";
import { filePath } from "../ui/links.tsx";
import { Callout } from "../ui/loaded.tsx";

/** Extracts the diagnostics from the error of a rejected commit. */
export function diagnosticsOf(error: unknown): Diagnostic[] | undefined {
  const isInvalid = error instanceof ApiError && error.code === "invalid_agent";
  return isInvalid && Array.isArray(error.details) ? error.details : undefined;
}

export function Diagnostics({ agent, of }: { agent: string; of: Diagnostic[] }) {
  return of.map(({ severity, path, line, message }) => (
    <Callout key={`${path} ${line} ${message}`} tone={severity === "error" ? "bad" : "warn"}>
      <Link href={filePath(agent, path)}>
        {path}
        {line !== undefined && `:${line}`}
      </Link>{" "}
      {message}
    </Callout>
  ));
}
