import { Monitor, Moon, Sun } from "lucide-react";
import { useState } from "react";
import { oneOf } from "../api/url-state.ts";
import { Button } from "../ui/button.tsx";

const KEY = "holdfast.theme";
const THEMES = {
  system: { Icon: Monitor, next: "light" },
  light: { Icon: Sun, next: "dark" },
  dark: { Icon: Moon, next: "system" },
} as const;

const storedTheme = () => oneOf(["light", "dark"], localStorage.getItem(KEY)) ?? "system";

export function applyTheme(): void {
  document.documentElement.dataset.theme = storedTheme();
}

export function ThemeButton() {
  const [theme, setTheme] = useState<keyof typeof THEMES>(storedTheme);
  const { Icon, next } = THEMES[theme];
  function change() {
    localStorage.setItem(KEY, next);
    applyTheme();
    setTheme(next);
  }
  return (
    <Button variant="quiet icon" aria-label={`Theme: ${theme}`} title={`Theme: ${theme}`} onClick={change}>
      <Icon />
    </Button>
  );
}
