/**
 * Runs inside the sandbox before the code. It gives the function that turns the code's outcome into JSON, there too, so
 * that a getter or a `toJSON` is under the limits. Only JSON text and numbers cross the border.
 */
export const PRELUDE = `(given, print, pieceOf) => {
  const { parse, stringify } = JSON;
  const { globals, paths } = parse(given);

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
