import { ownValue } from "../contract/json.ts";
import type { Platform, Remote } from "./platform.ts";

// Remote procedure calls for features: a feature declares plain functions, and they run inside one of the core's objects.

export type Methods<Host> = Record<string, (host: Host, ...args: never[]) => unknown>;

/** The functions, without their first parameter. */
export type Bound<Functions> = {
  [Name in keyof Functions]: Functions[Name] extends (first: never, ...args: infer Args) => infer Result
    ? (...args: Args) => Result
    : never;
};

export function bind<First, Functions extends Methods<First>>(first: First, functions: Functions): Bound<Functions> {
  return Object.fromEntries(
    Object.entries(functions).map(([name, run]) => [name, run.bind(null, first)]),
  ) as Bound<Functions>;
}

/** What must exist in an agent's object for a method to run. For `nothing`, its storage is created. */
export type Precondition = "agent" | "storage" | "nothing";

export interface MethodGroup {
  className: "Agent" | "Fleet" | "Helper";
  group: string;
  methods: Methods<never>;
  requires?: Precondition;
}

export interface MethodCall {
  /** The name of the object. */
  object: string;
  group: string;
  method: string;
  args: unknown[];
}

/** The result is both the group, for `Feature.methods`, and a function that returns a client for one object. */
export function defineMethods<Functions extends Methods<never>>(definition: MethodGroup & { methods: Functions }) {
  const { className, group, methods } = definition;
  const clientOf = (platform: Platform, object: string) => {
    const stub = platform.object<{ call(call: MethodCall): unknown }>(className, object);
    const calls = Object.keys(methods).map((method) => [
      method,
      (...args: unknown[]) => stub.call({ object, group, method, args }),
    ]);
    return Object.fromEntries(calls) as Remote<Bound<Functions>>;
  };
  return Object.assign(clientOf, definition);
}

/** Runs a call inside the object. */
export function callMethod(
  features: { methods?: MethodGroup[] }[],
  className: string,
  call: MethodCall,
  hostFor: (requires?: Precondition) => unknown,
): unknown {
  const found = features
    .flatMap(({ methods = [] }) => methods)
    .find((group) => group.className === className && group.group === call.group);
  const method = found && ownValue(found.methods, call.method);
  if (!method) throw new Error(`This release does not know the method ${call.group}.${call.method}.`);
  return Reflect.apply(method, undefined, [hostFor(found.requires), ...call.args]);
}

/** Returns a function that creates one value for each key, on first use. Features keep state per host with it. */
export function memoize<Key extends object, Value>(create: (key: Key) => Value): (key: Key) => Value {
  const values = new WeakMap<Key, Value>();
  return (key) => {
    const value = values.get(key) ?? create(key);
    values.set(key, value);
    return value;
  };
}
