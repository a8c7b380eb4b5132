import type { LucideIcon } from "lucide-react";

/** A link in the sidebar or the command palette. */
export interface NavItem {
  title: string;
  href: string;
  icon: LucideIcon;
}
