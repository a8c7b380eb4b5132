/** The subrequests and D1 queries that Cloudflare allows one invocation. Calls of the global `fetch` are not counted. */
import { DurableObject } from "cloudflare:workers";

const AN_INVOCATION = { subrequests: 10_000, "D1 queries": 1000 };

function spend(left, ration) {
  if (--left[ration] < 0) throw new Error(`Too many ${ration} by one invocation.`);
}

/** Finding an object is free, and each call to it is a subrequest. */
const countedStub = (stub, left) =>
  new Proxy(stub, {
    get(_, name) {
      spend(left, "subrequests");
      return name === "fetch" ? stub.fetch.bind(stub) : stub[name];
    },
  });

const countedBinding = (binding, left, ration) =>
  new Proxy(binding, {
    get(_, name) {
      if (name === "constructor" || typeof binding[name] !== "function") return binding[name];
      return (...args) => {
        if (name === "getByName") return countedStub(binding.getByName(...args), left);
        // The statements of a batch were counted when they were prepared.
        if (name !== "batch") spend(left, ration);
        return binding[name](...args);
      };
    },
  });

/** Bindings that refuse once `left` is used up. */
export function rationed(bindings, left = { ...AN_INVOCATION }) {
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

/** All that an object does draws on one allowance. As in workerd, each call or alarm that arrives fills it again. */
export function rationedObject(Real) {
  const allowances = new WeakMap();
  class Rationed extends Real {
    constructor(ctx, env) {
      const left = { ...AN_INVOCATION };
      super(ctx, rationed(env, left));
      allowances.set(this, left);
    }
  }
  for (const [name, member] of Object.entries(membersOf(Real.prototype))) {
    const kind = member.get ? "get" : "value";
    function arrive(...args) {
      Object.assign(allowances.get(this) ?? {}, AN_INVOCATION);
      return member[kind].apply(this, args);
    }
    Object.defineProperty(Rationed.prototype, name, { ...member, [kind]: arrive });
  }
  return Rationed;
}
