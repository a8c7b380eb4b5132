import type { LucideIcon } from "lucide-react";

/** Somewhere that the sidebar or the palette leads. */
export interface Place {
  title: string;
  href: string;
  icon: LucideIcon;
}
