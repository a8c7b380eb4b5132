/** The subrequests and D1 queries that Cloudflare allows one invocation. Calls of the global `fetch` are not counted. */
import { DurableObject } from "cloudflare:workers";

const LIMITS_PER_INVOCATION = { subrequests: 10_000, "D1 queries": 1000 };

function spend(left, resource) {
  if (--left[resource] < 0) throw new Error(`Too many ${resource} by one invocation.`);
}

/** Finding an object is free, and each call to it is a subrequest. */
const countedStub = (stub, left) =>
  new Proxy(stub, {
    get(_, name) {
      spend(left, "subrequests");
      return name === "fetch" ? stub.fetch.bind(stub) : stub[name];
    },
  });

const countedBinding = (binding, left, resource) =>
  new Proxy(binding, {
    get(_, name) {
      if (name === "constructor" || typeof binding[name] !== "function") return binding[name];
      return (...args) => {
        if (name === "getByName") return countedStub(binding.getByName(...args), left);
        // The statements of a batch were counted when they were prepared.
        if (name !== "batch") spend(left, resource);
        return binding[name](...args);
      };
    },
  });

/** Bindings that throw once `left` is used up. */
export function withLimits(bindings, left = { ...LIMITS_PER_INVOCATION }) {
  return Object.fromEntries(
    Object.entries(bindings).map(([name, binding]) => [
      name,
      typeof binding === "string"
        ? binding
        : countedBinding(binding, left, name === "LEDGER" ? "D1 queries" : "subrequests"),
    ]),
  );
}

function membersOf(prototype) {
  if (prototype === DurableObject.prototype) return {};
  const { constructor: _, ...own } = Object.getOwnPropertyDescriptors(prototype);
  return { ...membersOf(Object.getPrototypeOf(prototype)), ...own };
}

/** Everything that an object does counts against one limit. As in workerd, each incoming call or alarm resets it. */
export function limitedObject(Real) {
  const allowances = new WeakMap();
  class Limited extends Real {
    constructor(ctx, env) {
      const left = { ...LIMITS_PER_INVOCATION };
      super(ctx, withLimits(env, left));
      allowances.set(this, left);
    }
  }
  for (const [name, member] of Object.entries(membersOf(Real.prototype))) {
    const kind = member.get ? "get" : "value";
    function invoke(...args) {
      Object.assign(allowances.get(this) ?? {}, LIMITS_PER_INVOCATION);
      return member[kind].apply(this, args);
    }
    Object.defineProperty(Limited.prototype, name, { ...member, [kind]: invoke });
  }
  return Limited;
}
