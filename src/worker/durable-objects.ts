import { DurableObject } from "cloudflare:workers";
import { Agent, type Code, type Deployment, Fleet, Helper, type ObjectOptions, PlatformObject } from "../core/index.ts";
import { type Env, NO_MIGRATIONS, OBJECTS, type ObjectClassName } from "./bindings.ts";
import { agentFormat } from "./compiler.ts";
import { FEATURES } from "./features.ts";
import { platformOf } from "./platform.ts";

type Implementation = new (options: ObjectOptions, deployment: Deployment) => PlatformObject;

/** The Worker's classes. Cloudflare passes them only their state and `env`, so they close over the user's code. */
export function durableObjects(codeFor: (env: Env) => Code) {
  const implementations: Partial<Record<string, Implementation>> = Object.assign(
    { Agent, Fleet, Helper },
    ...FEATURES.map(({ objects }) => objects),
  );

  function classOf(name: ObjectClassName) {
    const Implementation = implementations[name] ?? PlatformObject;
    const migrations = OBJECTS[name].migrations ?? NO_MIGRATIONS;

    return class Shell extends DurableObject<Env> {
      readonly #object: PlatformObject;

      constructor(ctx: DurableObjectState, env: Env) {
        super(ctx, env);
        const deployment = { features: FEATURES, format: agentFormat, code: codeFor(env) };
        this.#object = new Implementation({ ctx, platform: platformOf(env), migrations }, deployment);
      }

      // Cloudflare looks for handlers and RPC methods on the class, so each member is forwarded from there.
      static {
        for (const [member, { get, value }] of Object.entries(
          Object.getOwnPropertyDescriptors(Implementation.prototype),
        )) {
          if (member === "constructor") continue;
          function forward(this: Shell, ...args: unknown[]) {
            return Reflect.apply(get ?? value, this.#object, args);
          }
          Object.defineProperty(Shell.prototype, member, get ? { get: forward } : { value: forward, writable: true });
        }
      }
    };
  }

  return {
    Agent: classOf("Agent"),
    Feed: classOf("Feed"),
    Fleet: classOf("Fleet"),
    Helper: classOf("Helper"),
    Notifier: classOf("Notifier"),
    Runner: classOf("Runner"),
    Team: classOf("Team"),
  };
}
