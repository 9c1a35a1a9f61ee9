/** Prints rows as a markdown table that also lines up in a terminal. */
export function printTable(header: readonly string[], rows: readonly (readonly string[])[]): void {
  const widths = header.map((name, column) => Math.max(name.length, ...rows.map((row) => row[column]?.length ?? 0)));
  const formatRow = (cells: readonly string[]): string =>
    `| ${cells.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(" | ")} |`;
  console.log(
    [formatRow(header), formatRow(widths.map((width) => "-".repeat(width))), ...rows.map(formatRow), ""].join("\n"),
  );
}
