/**
 * Runs inside the sandbox before the code. Returns the function that serializes the code's result, also inside, so that
 * the limits apply to getters and `toJSON`. Only JSON text and numbers cross the boundary.
 */
export const PRELUDE = `(input, print, readChunk) => {
  const { parse, stringify } = JSON;
  const { globals, paths } = parse(input);

  // Loaded lazily and in chunks, since passing a text in one piece takes four times its size.
  const files = {};
  paths.forEach((path, index) => {
    const get = () => {
      const chunks = [];
      for (let chunk; (chunk = parse(readChunk(index, chunks.length))); ) chunks.push(chunk);
      return Object.defineProperty(files, path, { value: chunks.join("") })[path];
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
