import type { ReactNode } from "react";
import type { PagedResult, QueryResult } from "../api/hooks.ts";
import { Button } from "./button.tsx";
import { Loaded } from "./loaded.tsx";

export interface Column<Row> {
  title: string;
  cell(row: Row): ReactNode;
  /** `main` takes the spare width and truncates its text; `wrap` takes it and wraps; `end` aligns to the right. */
  kind?: "main" | "wrap" | "end" | "actions";
  /** Hidden on a phone. */
  wide?: boolean;
}

interface Props<Row> {
  columns: Column<Row>[];
  keyOf(row: Row): string;
  empty: ReactNode;
}

const classOf = <Row,>({ kind, wide }: Column<Row>) => [kind, wide && "wide"].filter(Boolean).join(" ");

/** A link with the class `row-link` makes its whole row clickable. */
export function Table<Row>({ rows, columns, keyOf, empty }: Props<Row> & { rows: Row[] }) {
  if (rows.length === 0) return <div className="card">{empty}</div>;
  return (
    <div className="card table">
      <table>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column.title} scope="col" className={classOf(column)}>
                <span className={column.kind === "actions" ? "unseen" : undefined}>{column.title}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)}>
              {columns.map((column) => (
                <td key={column.title} className={classOf(column)}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** A table of what `usePages` or `useAll` reads. */
export function ListTable<Row>({ from, ...table }: Props<Row> & { from: PagedResult<Row> | QueryResult<Row[]> }) {
  return (
    <>
      <Loaded from={from}>{(rows) => <Table rows={rows} {...table} />}</Loaded>
      {"hasNextPage" in from && <LoadMore of={from} />}
    </>
  );
}

export function LoadMore({ of, label = "Show more" }: { of: PagedResult<unknown>; label?: string }) {
  if (!of.hasNextPage) return null;
  return (
    <div className="row center">
      <Button disabled={of.isFetchingNextPage} onClick={() => of.fetchNextPage()}>
        {label}
      </Button>
    </div>
  );
}
