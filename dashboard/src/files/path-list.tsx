import { useState } from "react";
import { Link, useLocation } from "wouter";
import { queryString, useUrlState } from "../api/url-state.ts";
import { count } from "../ui/format.ts";

/** An agent may have thousands of files; the filter finds the rest. */
const MAX_SHOWN = 300;

interface Props {
  paths: string[];
  current: string | undefined;
  label?(path: string): string;
}

/** Links that select a file, through `?path=`. */
export function PathList({ paths, current, label = (path) => path }: Props) {
  const [page] = useLocation();
  const [values] = useUrlState();
  const [filter, setFilter] = useState("");
  const matching = paths.filter((path) => path.toLowerCase().includes(filter.trim().toLowerCase()));
  return (
    <>
      <input
        type="search"
        aria-label="Filter files by name"
        placeholder="Filter by name"
        value={filter}
        onChange={({ target }) => setFilter(target.value)}
      />
      <nav className="paths" aria-label="Files">
        {matching.slice(0, MAX_SHOWN).map((path) => (
          <Link
            key={path}
            href={page + queryString({ ...values, path })}
            className="cut"
            title={path}
            aria-current={path === current ? "true" : undefined}
          >
            {label(path)}
          </Link>
        ))}
        {matching.length > MAX_SHOWN && <span className="hint">and {count(matching.length - MAX_SHOWN)} more</span>}
      </nav>
    </>
  );
}
