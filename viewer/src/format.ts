// Numbers and names as people read them, the same in every locale. What was not measured reads "unknown".
import type { Cell, Unit } from "./data/document";

export type Maybe = number | null | undefined;

const UNKNOWN = "unknown";

export function digits(value: number): string {
  const size = Math.abs(value);
  if (size > 0 && size < 0.1) return value.toPrecision(2);
  return value.toFixed(size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2);
}

/** Three significant digits in the largest unit that keeps the number at 1 or more. */
function scaled(value: Maybe, suffixes: string[]): string {
  if (value == null) return UNKNOWN;
  let unit = 0;
  while (unit + 1 < suffixes.length && Math.abs(value) >= 1000 ** (unit + 1) * 0.9995) unit++;
  const number = unit === 0 && Number.isInteger(value) ? String(value) : digits(value / 1000 ** unit);
  return `${number} ${suffixes[unit]}`.trim();
}

export const showNs = (ns: Maybe) => scaled(ns == null ? ns : Math.round(ns), ["ns", "µs", "ms", "s"]);
export const showSi = (value: Maybe, unit: string) =>
  scaled(
    value,
    ["", "k", "M", "G", "T", "P"].map((prefix) => prefix + unit),
  );
export const showBytes = (bytes: Maybe) => showSi(bytes, "B");
export const showCount = (count: Maybe) => (count == null ? UNKNOWN : Math.round(count).toLocaleString("en-US"));
export const showNumber = (value: Maybe) =>
  value == null || Number.isInteger(value) || Math.abs(value) >= 1000 ? showCount(value) : digits(value);

export function showPercent(fraction: Maybe): string {
  if (fraction == null || !Number.isFinite(fraction)) return UNKNOWN;
  if (fraction <= 0 && fraction > -0.0005) return "0.0%";
  return fraction > 0 && fraction < 0.0005 ? "<0.1%" : `${(fraction * 100).toFixed(1)}%`;
}

/** To the nanosecond, and as --from and --to take it. */
export function showInstant(ns: number): string {
  return `${Math.floor(Math.round(ns) / 1e9)}.${String(Math.round(ns) % 1e9).padStart(9, "0")}s`;
}

export const counted = (count: number, noun: string, plural = `${noun}s`) =>
  `${showCount(count)} ${count === 1 ? noun : plural}`;

/** Control characters, and those that reverse the direction of text, become escapes such as \x1b. */
export function visible(text: string): string {
  return text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (character) => {
    const code = character.charCodeAt(0);
    return code === 10 ? "\\n" : code < 256 ? `\\x${code.toString(16).padStart(2, "0")}` : `\\u${code.toString(16)}`;
  });
}

export const shellWord = (text: string) => (/^[\w.,:=/+-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

export const capitalized = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

const SYMBOLS = new Map(Object.entries({ byte: "B", "byte/second": "B/s", hertz: "Hz", watt: "W" }));

/** A value in the unit that the trace gives for it. */
export function showMeasure(value: number, unit: string): string {
  const symbol = SYMBOLS.get(unit);
  if (symbol) return showSi(value, symbol);
  if (unit === "percent") return `${Math.round(value)}%`;
  return `${showNumber(value)} ${unit === "celsius" ? "°C" : visible(unit)}`.trim();
}

export function showCell(cell: Cell, unit: Unit): string {
  if (cell === null) return unit === "text" || unit === "kernel" || unit === "id" ? "" : UNKNOWN;
  if (Array.isArray(cell)) return visible(cell[0]);
  if (typeof cell === "boolean") return cell ? "yes" : "no";
  if (typeof cell === "string") return visible(cell);
  const sign = cell > 0 ? "+" : "";
  if (unit === "signed ns") return sign + showNs(cell);
  if (unit === "signed fraction") return Math.abs(cell) < 0.0005 ? "0.0%" : `${sign}${(cell * 100).toFixed(1)}%`;
  if (unit === "ns") return showNs(cell);
  if (unit === "bytes") return showBytes(cell);
  if (unit === "bytes/s") return showSi(cell, "B/s");
  if (unit === "fraction") return showPercent(cell);
  return unit === "id" ? String(cell) : showNumber(cell);
}
