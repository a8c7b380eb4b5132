import type { Store, Tally } from "../tally.ts";

// Locally a Worker and all its objects share one isolate, so one tally sees them all.
let tally = emptyTally();
const metered = new WeakSet<object>();

function emptyTally(): Tally {
  const none = () => ({ rows: 0, bytes: 0 });
  const written = { Agent: none(), Fleet: none(), "Other objects": none(), D1: none(), R2: none() };
  return { written, alarms: 0, calls: 0 };
}

export function takeTally(): Tally {
  const taken = tally;
  tally = emptyTally();
  return taken;
}

function count(store: Store, rows: number, bytes: number): void {
  if (rows === 0) return;
  const written = tally.written[store];
  written.rows += rows;
  written.bytes += bytes;
}

function sizeOf(value: unknown): number {
  if (value === null || value === undefined) return 0;
  if (typeof value === "number") return Float64Array.BYTES_PER_ELEMENT;
  if (value instanceof ArrayBuffer || ArrayBuffer.isView(value)) return value.byteLength;
  if (Array.isArray(value)) return value.reduce((bytes: number, item) => bytes + sizeOf(item), 0);
  return Buffer.byteLength(typeof value === "string" ? value : JSON.stringify(value));
}

/** Tells `onCall` of each call of a method. In place, since the platform accepts no stand-in for its own objects. */
function watch<Args extends unknown[], Result>(
  target: object,
  name: string,
  onCall: (result: Result, args: Args) => void,
): void {
  const method = Reflect.get(target, name);
  Reflect.set(target, name, (...args: Args) => {
    const result = method.apply(target, args);
    onCall(result, args);
    return result;
  });
}

export function meterStorage(ctx: DurableObjectState, store: Store): DurableObjectState {
  const { storage } = ctx;
  // A cursor knows what it wrote only once its caller has read it.
  watch(storage.sql, "exec", (cursor: { rowsWritten: number }, [, ...values]) =>
    queueMicrotask(() => count(store, cursor.rowsWritten, sizeOf(values))),
  );
  for (const keyed of [storage, storage.kv])
    for (const name of ["put", "delete"]) watch(keyed, name, (_, values) => count(store, 1, sizeOf(values)));
  watch(storage, "setAlarm", () => tally.alarms++);
  return ctx;
}

export function meterBindings<Env extends { LEDGER: D1Database; BLOBS: R2Bucket }>(env: Env): Env {
  if (metered.has(env.LEDGER)) return env;
  metered.add(env.LEDGER);
  meterLedger(env.LEDGER);
  watch(env.BLOBS, "put", (_, [, content]) => count("R2", 1, sizeOf(content)));
  // Holdfast takes a new stub for each call, except of `Fleet`, which counts its own.
  for (const [name, binding] of Object.entries(env))
    if (name !== "FLEET" && isNamespace(binding)) watch(binding, "getByName", countCall);
  return env;
}

export function countCall(): void {
  tally.calls++;
}

function isNamespace(binding: object): binding is DurableObjectNamespace {
  return binding.constructor.name === "DurableObjectNamespace";
}

function meterLedger(ledger: D1Database): void {
  const sizes = new WeakMap<D1PreparedStatement, number>();
  function wrote(statements: D1PreparedStatement[], results: D1Result[]) {
    const rows = results.reduce((sum, { meta }) => sum + meta.rows_written, 0);
    const bytes = statements.reduce((sum, statement) => sum + (sizes.get(statement) ?? 0), 0);
    count("D1", rows, bytes);
  }

  watch(ledger, "batch", (results: Promise<D1Result[]>, [statements]: [D1PreparedStatement[]]) =>
    results.then((all) => wrote(statements, all)),
  );
  watch(ledger, "prepare", (statement: D1PreparedStatement) =>
    watch(statement, "bind", (bound: D1PreparedStatement, values) => {
      sizes.set(bound, sizeOf(values));
      watch(bound, "run", (result: Promise<D1Result>) => result.then((one) => wrote([bound], [one])));
    }),
  );
}
