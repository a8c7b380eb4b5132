import { LogOut, Menu, X } from "lucide-react";
import { useState } from "react";
import { Link, useLocation } from "wouter";
import { signOut } from "../api/credentials.ts";
import { useApiIf } from "../api/hooks.ts";
import { useCan, useSession } from "../api/session.ts";
import type { PageEntry } from "../pages/index.ts";
import { Button } from "../ui/button.tsx";
import logo from "./logo.svg";
import { Palette } from "./palette.tsx";
import { ThemeButton } from "./theme.tsx";

/** A page's path without its optional parameters. */
const hrefOf = ({ path }: PageEntry) => path.replace(/\/:\w+\?/g, "");

/** On a phone, the sidebar collapses into a top bar. */
export function Sidebar({ pages }: { pages: PageEntry[] }) {
  const { me } = useSession();
  const [path] = useLocation();
  const [isOpen, setOpen] = useState(false);
  const pending = useApiIf(useCan(["read", "approve"]), "GET /v1/approvals", { query: { status: "pending" } }).data;
  const links = pages.flatMap((page) => (page.nav ? { ...page.nav, href: hrefOf(page) } : []));
  const section = `/${path.split("/")[1]}`;

  return (
    <aside className="sidebar" data-open={isOpen}>
      <div className="row">
        <Link href="/" className="brand grow">
          <img src={logo} alt="" width={22} height={22} /> Holdfast
        </Link>
        <Palette links={links} />
        <span className="narrow">
          <Button variant="quiet icon" aria-label="Menu" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
            {isOpen ? <X /> : <Menu />}
          </Button>
        </span>
      </div>
      <nav aria-label="Pages">
        {links.map(({ href, title, icon: Icon }) => (
          <Link
            key={href}
            href={href}
            className="nav-link"
            aria-current={href === section ? "page" : undefined}
            onClick={() => setOpen(false)}
          >
            <Icon /> <span className="grow">{title}</span>
            {href === "/approvals" && pending && pending.items.length > 0 && (
              <span className="badge warn">{`${pending.items.length}${pending.next_cursor ? "+" : ""}`}</span>
            )}
          </Link>
        ))}
      </nav>
      <footer className="row">
        <div className="grow">
          <div className="cut">{me.name}</div>
          <div className="hint cut">{me.scopes.includes("admin") ? "Full access" : me.scopes.join(", ")}</div>
        </div>
        <ThemeButton />
        <Button variant="quiet icon" aria-label="Sign out" title="Sign out" onClick={() => signOut()}>
          <LogOut />
        </Button>
      </footer>
    </aside>
  );
}
