import type { Cell, TablePart } from "../../contract/backup.ts";
import { HoldfastError, messageOf } from "../../contract/errors.ts";

// The SQL that pages through any table, in an object or in D1.

export interface Table {
  name: string;
  columns: string[];
  /** The columns that tell its rows apart, and order them. */
  key: string[];
}

export interface Statement {
  text: string;
  values: SqlStorageValue[];
}

const MAX_PARAMETERS = 100;

export const quoteName = (name: string) => `"${name.replaceAll('"', '""')}"`;
const nameList = (names: string[]) => names.map(quoteName).join(", ");

/** A number is bound as a float, which a full-text table does not take for a rowid. */
const parameters = (names: string[]) => names.map((name) => (name === "rowid" ? "cast(? as integer)" : "?")).join(", ");

export const toCell = (value: SqlStorageValue): Cell =>
  value instanceof ArrayBuffer ? { base64: Buffer.from(value).toString("base64") } : value;

const fromCell = (cell: Cell): SqlStorageValue =>
  typeof cell === "object" && cell !== null ? new Uint8Array(Buffer.from(cell.base64, "base64")).buffer : cell;

function select(what: string, { name, key }: Table, after: Cell[] | undefined, limit: number): Statement {
  const where = after ? `where (${nameList(key)}) > (${parameters(key)})` : "";
  const text = `select ${what} from ${quoteName(name)} ${where} order by ${nameList(key)} limit ${limit}`;
  return { text, values: after?.map(fromCell) ?? [] };
}

/** The bytes of each row. SQLite knows them without reading the values. */
export const selectSizes = (table: Table, after: Cell[] | undefined, limit: number): Statement =>
  select(table.columns.map((name) => `ifnull(octet_length(${quoteName(name)}), 0)`).join(" + "), table, after, limit);

/** Each row is its key, and then its columns. */
export const selectRows = (table: Table, after: Cell[] | undefined, limit: number): Statement =>
  select(nameList([...table.key, ...table.columns]), table, after, limit);

const atKey = ({ name, key }: Table) => `from ${quoteName(name)} where (${nameList(key)}) = (${parameters(key)})`;

export const selectRow = (table: Table, key: Cell[]): Statement => ({
  text: `select ${nameList(table.columns)} ${atKey(table)}`,
  values: key.map(fromCell),
});

export function deleteRow(table: Table, key: Cell[]): Statement {
  if (key.length !== table.key.length) throw invalidPage(table.name);
  return { text: `delete ${atKey(table)}`, values: key.map(fromCell) };
}

/** Goes by the columns' names, so one that has been added since gets its default. */
export function insertRows({ name, columns, rows }: TablePart, onConflict: "replace" | "ignore"): Statement[] {
  const rowsPerStatement = Math.max(1, Math.floor(MAX_PARAMETERS / columns.length));
  return Array.from({ length: Math.ceil(rows.length / rowsPerStatement) }, (_, position) => {
    const some = rows.slice(position * rowsPerStatement, (position + 1) * rowsPerStatement);
    const tuples = some.map(() => `(${parameters(columns)})`).join(", ");
    const text = `insert or ${onConflict} into ${quoteName(name)} (${nameList(columns)}) values ${tuples}`;
    return { text, values: some.flat().map(fromCell) };
  });
}

export function tableFor({ name, columns, rows }: TablePart, tables: Table[]): Table {
  const table = tables.find((one) => one.name === name);
  const fits = columns.every((column) => table?.columns.includes(column));
  if (table && fits && rows.every((row) => row.length === columns.length)) return table;
  throw invalidPage(name);
}

export const invalidPage = (what: string) =>
  new HoldfastError("invalid_request", `The page does not fit its format, at ${what}. Send it as the backup has it.`);

/** Rows that SQLite or JSON will not take are the page's fault. Any other error is given back as it is. */
export function asInvalidPage(store: string, error: unknown): unknown {
  const isBadRow = error instanceof SyntaxError || /SQLITE_(CONSTRAINT|MISMATCH|TOOBIG)/.test(messageOf(error));
  return isBadRow ? invalidPage(`${store} (${messageOf(error)})`) : error;
}
