/**
 * Runs inside the sandbox before the code. It gives the function that turns the code's outcome into JSON, there too, so
 * that a getter or a `toJSON` is under the limits. Only JSON text and numbers cross the border.
 */
export const PRELUDE = `(given, print, pieceOf, charge) => {
  const { parse, stringify } = JSON;
  const { globals, paths } = parse(given);

  // A built-in that walks a million items is one step to the engine. These are charged for what they walk.
  let work = 0;
  const meter = (owner, names, costOf) => {
    for (const name of names.split(" ")) {
      const native = owner[name];
      owner[name] = function (...inputs) {
        const result = Reflect.apply(native, this, inputs);
        work += Math.max(0, costOf(this, result, inputs)) || 0;
        if (work > 1e5) charge(work), (work = 0);
        return result;
      };
    }
  };
  const whole = (subject) => subject.length;
  const made = (_, result) => result?.length;
  const searched = (subject, at, [, from = 0]) => (at < 0 ? subject.length : at) - from;
  for (const list of [Array.prototype, Object.getPrototypeOf(Int8Array.prototype)]) {
    meter(list, "includes lastIndexOf reverse toReversed with", whole);
    meter(list, "slice", made);
    meter(list, "indexOf", searched);
    meter(list, "join", (_, result) => result.length * 5);
    meter(list, "sort toSorted", (subject) => subject.length * 200);
  }
  meter(Array.prototype, "fill shift unshift splice toSpliced", whole);
  meter(Array.prototype, "concat flat", made);
  meter(String.prototype, "includes split replace replaceAll toLowerCase toUpperCase normalize", whole);
  meter(String.prototype, "repeat padStart padEnd", made);
  meter(String.prototype, "indexOf", searched);
  meter(Array, "from", (_, result) => result.length * 10);
  meter(Object, "keys values entries", (_, result) => result.length * 20);
  meter(JSON, "stringify", (_, result) => result?.length * 10);
  meter(JSON, "parse", (_, __, [text]) => text?.length * 10);

  // In pieces and when asked for, since passing a text whole takes four times its size.
  const files = {};
  paths.forEach((path, index) => {
    const get = () => {
      const pieces = [];
      for (let piece; (piece = parse(pieceOf(index, pieces.length))); ) pieces.push(piece);
      return Object.defineProperty(files, path, { value: pieces.join("") })[path];
    };
    Object.defineProperty(files, path, { get, enumerable: true, configurable: true });
  });

  const plain = (_, v) =>
    typeof v === "bigint" || v instanceof Error ? String(v)
    : v instanceof Map ? Object.fromEntries(v)
    : v instanceof Set || ArrayBuffer.isView(v) ? Array.from(v)
    : v;
  const show = (v) => (typeof v === "object" && !(v instanceof Error) ? stringify(v, plain) : String(v));
  const log = (...values) => print(stringify(values.map(show).join(" ")));
  Object.assign(globalThis, globals, { files, console: { log, info: log, warn: log, error: log, debug: log } });

  return async (script) => {
    try {
      const value = await (await script).value;
      return stringify({ value: typeof value === "number" && !isFinite(value) ? String(value) : value }, plain);
    } catch (error) {
      throw error === null ? "out of memory" : show(error) + "\\n" + (error?.stack ?? "").slice(0, 500);
    }
  };
}`;
