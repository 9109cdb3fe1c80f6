// The program's own lines behind a kernel that torch.compile generated.
import type { Kernel } from "../data/results";
import { visible } from "../format";
import { DataTable, tableFrom } from "../ui/DataTable";
import { Card } from "../ui/parts";

export function Origins({ kernel: { origins } }: { kernel: Kernel }) {
  if (origins.length === 0) return null;
  const rows = origins.map(({ file, line, module, text, share, ...origin }) => [
    `${visible(file.slice(file.lastIndexOf("/") + 1))}:${line}`,
    module ?? origin.function,
    share,
    text,
  ]);
  const table = tableFrom(
    "Origins",
    [
      ["Line", "text"],
      ["In", "text"],
      ["Samples", "fraction"],
      ["Code", "text"],
    ],
    rows,
  );
  return (
    <Card
      title="Your lines"
      hint={`torch.compile made this kernel for ${origins[0].is_backward ? "the backward pass of " : ""}these lines.`}
      wide
    >
      <DataTable table={table} urlKey="origins" />
    </Card>
  );
}
