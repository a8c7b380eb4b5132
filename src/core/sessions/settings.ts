import { stricterMode } from "../../config/keys/core-keys.ts";
import { HoldfastError } from "../../contract/errors.ts";
import type { Session, SessionPatch } from "../../contract/sessions.ts";
import { requireProvider } from "../../models/names.ts";
import { modelChecker } from "../runs/model-call/connection.ts";
import type { Runtime } from "../runs/runtime.ts";
import { sessionView } from "./read.ts";

export async function configureSession(runtime: Runtime, name: string, patch: SessionPatch): Promise<Session> {
  const { files, sessions, agent } = runtime;
  const model = patch.model && (await callableModel(runtime, patch.model));
  const mode = patch.permission_mode;
  const own = files.spec.permission_mode;
  if (mode && stricterMode(own, mode) !== mode)
    throw new HoldfastError(
      "invalid_request",
      `permission_mode: ${agent} is in ${own} mode, and a session can only be stricter.`,
    );

  const current = sessions.settingsOf(name);
  const settings = {
    model: model === null ? undefined : (model ?? current.model),
    permission_mode: mode === null ? undefined : (mode ?? current.permission_mode),
    commit: patch.commit === null ? undefined : (patch.commit ?? current.commit),
  };
  return sessionView(runtime, sessions.save(name, { settings }));
}

/** A model that cannot be called would fail every later run of the session. */
async function callableModel(runtime: Pick<Runtime, "code" | "fleet">, name: string): Promise<string> {
  const model = requireProvider(name);
  const problem = (await modelChecker(runtime))(model);
  if (problem) throw new HoldfastError("invalid_request", `model: ${problem}`);
  return model;
}
