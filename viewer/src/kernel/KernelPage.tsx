// One kernel with one launch shape: what limits it, and the figures behind that.
import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import type { Kernel, Kernels, Load, Pipe, Stall } from "../data/results";
import { counted, showBytes, showCount, showNs, showNumber, visible } from "../format";
import { momentLink } from "../timeline/in_url";
import { DataTable, tableFrom } from "../ui/DataTable";
import { useInUrl } from "../ui/hooks";
import { Card, FilterBox, Notice, Prose, Stats } from "../ui/parts";
import { FindingCard } from "../views/FindingCard";
import { BarList } from "../ui/BarList";
import { NoCounters, NotMeasured } from "./Lacks";
import { limiterMeaning, limiterTitle } from "./limiters";
import { MemoryDiagram } from "./MemoryDiagram";
import { Occupancy } from "./Occupancy";
import { Origins } from "./Origins";
import { Roofline } from "./Roofline";
import { Shapes, showExtent } from "./Shapes";
import { SourceView } from "./SourceView";

const MOST_BARS = 7;

function Launch({ kernel: { time, launch, calls, total_ns } }: { kernel: Kernel }) {
  const alone =
    time.alone_ns === null
      ? undefined
      : `${showNs(time.alone_ns)} alone${time.alone_cache ? `, ${time.alone_cache} caches` : ""}`;
  const range = calls > 1 && time.min_ns !== null ? `${showNs(time.min_ns)} to ${showNs(time.max_ns)}` : undefined;
  return (
    <Stats
      stats={[
        time.median_ns === null
          ? ["Time", showNs(time.alone_ns), "alone, under counters"]
          : ["Median time", showNs(time.median_ns), alone ?? range],
        ["Total", showNs(total_ns), counted(calls, "call")],
        [
          "Grid",
          showExtent(launch.grid),
          launch.waves === null ? undefined : `${showNumber(launch.waves)} ${launch.waves === 1 ? "wave" : "waves"}`,
        ],
        ["Block", showExtent(launch.block), "threads"],
        ["Registers", showCount(launch.registers), "a thread"],
        ["Shared memory", showBytes(launch.shared_bytes), "a block"],
      ]}
    />
  );
}

function SpeedOfLight({ kernel }: { kernel: Kernel }) {
  const bars = Object.entries<Load>({ ...kernel.speed_of_light }).map(([unit, { of_peak, part }]) => {
    const label = limiterTitle(unit);
    return { label, note: part === label ? null : part, fraction: of_peak, isMarked: unit === kernel.limiter };
  });
  return (
    <Card
      title="Speed of light"
      hint="How close each unit ran to its peak. A long bar is the limiter; where all are short, the kernel is waiting."
    >
      <BarList bars={bars} />
    </Card>
  );
}

function Shares(props: {
  title: string;
  hint: string;
  shares: (Stall | Pipe)[] | undefined;
  noteOf?: (name: string) => string | undefined;
}) {
  if (!props.shares?.length) return null;
  const bars = props.shares
    .filter(({ share }, at) => at === 0 || (share ?? 0) >= 0.001)
    .slice(0, MOST_BARS)
    .map(({ name, share }) => ({ label: name, note: props.noteOf?.(name), fraction: share }));
  return (
    <Card title={props.title} hint={props.hint}>
      <BarList bars={bars} />
    </Card>
  );
}

function Metrics({ kernel }: { kernel: Kernel }) {
  const [filter, setFilter] = useInUrl("metric");
  const isOpenAtFirst = useMemo(() => filter !== "", []);
  const table = useMemo(() => {
    const rows = Object.entries(kernel.methods).flatMap(([method, names]) =>
      names.map((name) => [name, kernel.metrics[name] ?? null, method]),
    );
    return tableFrom(
      "Metrics",
      [
        ["Metric", "text"],
        ["Value", "number"],
        ["Method", "text"],
      ],
      rows,
    );
  }, [kernel]);
  if (table.rows.length === 0) return null;
  return (
    <details class="card wide" open={isOpenAtFirst}>
      <summary>All {counted(table.rows.length, "metric")}, by NVIDIA’s names and in base units</summary>
      <FilterBox label="Filter metrics" value={filter} onChange={setFilter} />
      <DataTable table={table} filter={filter} urlKey="sort" />
    </details>
  );
}

const hasCounters = (kernel: Kernel) => kernel.speed_of_light !== null;

/** `children` stand above its figures. */
export function KernelPage({
  result,
  index,
  children,
}: {
  result: Kernels;
  index: number;
  children: ComponentChildren;
}) {
  const [kernel, commands] = [result.kernels[index], result.commands[index]];
  const { limiter, warps } = kernel;
  const inTimeline = momentLink(kernel);
  return (
    <div class="page">
      <h1 title={visible(kernel.name)}>{visible(kernel.short_name)}</h1>
      <p class="lead">
        {limiter && <span class="tag limiter">{limiterTitle(limiter)}</span>} {limiter && limiterMeaning(limiter)}{" "}
        {inTimeline && <a href={inTimeline}>Show in the timeline</a>}
      </p>
      {kernel.variant && (
        <p>
          <code>{visible(kernel.variant.label)}</code>
        </p>
      )}
      {children}
      <Shapes kernel={kernel} kernels={result.kernels} />
      <Launch kernel={kernel} />
      <NoCounters kernel={kernel} commands={commands} othersHaveCounters={result.kernels.some(hasCounters)} />
      {kernel.notes.map((note) => (
        <Notice>
          <Prose text={note} />
        </Notice>
      ))}
      {kernel.lacks_source && (
        <Notice>
          This kernel’s source did not fit in the report. <code>warpsight view</code> shows it.
        </Notice>
      )}
      <div class="cards">
        {(kernel.findings.length > 0 || hasCounters(kernel)) && (
          <Card title="What to fix" wide>
            {kernel.findings.length === 0 && <p>None of the findings that could be checked applies.</p>}
            {kernel.findings.map((finding) => (
              <FindingCard finding={finding} />
            ))}
            <NotMeasured kernel={kernel} commands={commands} />
          </Card>
        )}
        <Origins kernel={kernel} />
        {kernel.speed_of_light && <SpeedOfLight kernel={kernel} />}
        {kernel.roofline && <Roofline roofline={kernel.roofline} />}
        {kernel.memory && <MemoryDiagram kernel={kernel} memory={kernel.memory} />}
        <Occupancy kernel={kernel} />
        <Shares
          title="Stall reasons"
          hint="What a warp waits for between two instructions. The longest bar matters when no unit is near its peak."
          shares={warps?.stalls}
          noteOf={(name) => result.stall_meanings[name]}
        />
        <Shares title="Pipes" hint="How busy each execution pipe was, against its own peak." shares={warps?.pipes} />
        <Shares
          title="Instruction mix"
          hint="The share of each class in the instructions that threads executed."
          shares={warps?.mix}
        />
        {kernel.source && <SourceView source={kernel.source} />}
        <Metrics kernel={kernel} />
        {kernel.name !== kernel.short_name && (
          <details class="card wide">
            <summary>Full name</summary>
            <pre>{visible(kernel.name)}</pre>
          </details>
        )}
      </div>
    </div>
  );
}
