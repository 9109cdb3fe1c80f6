// Before and after: the verdict, where the time went on each side, what changed, and both timelines on one scale.
import { useLayoutEffect, useMemo } from "preact/hooks";
import { type Table, tablesOf } from "../data/document";
import type { Profile } from "../data/profile";
import type { Comparison, NotableChange, StepChange, StepSplit, WorkChange } from "../data/results";
import type { Span } from "../data/outline";
import { visible } from "../format";
import { TimelineModel } from "../timeline/model";
import { TimelineCanvas } from "../timeline/TimelineCanvas";
import { DataTable, kernelLink } from "../ui/DataTable";
import { useAsync, useInUrl } from "../ui/hooks";
import { Card, FilterBox, Notice, Prose } from "../ui/parts";
import { Result, useResult } from "../ui/Result";
import { type Split, SplitBars } from "../ui/SplitBars";
import { deviceSplit, timedDevices } from "./device_splits";

const SIDES = ["Before", "After"];
const MOST_BARS_A_SIDE = 4;
const ROWS_AT_FIRST = 12;

function Verdict({ diff }: { diff: Comparison }) {
  return (
    <>
      <h1 title={diff.heading[0]}>{diff.heading[0]}</h1>
      {diff.heading.slice(1).map((line) => (
        <p class="lead muted">{line}</p>
      ))}
      {diff.warnings.map((warning) => (
        <Notice isWarning>
          <Prose text={warning} />
        </Notice>
      ))}
      {diff.closing.length > 0 && (
        <Notice>
          {diff.closing.map((line) => (
            <p>
              <Prose text={line} />
            </p>
          ))}
        </Notice>
      )}
    </>
  );
}

function stepSplit(side: string, { name }: StepChange, split: StepSplit): Split {
  const { compute_ns: compute, communication_ns: communication, copy_ns: copy, idle_ns: idle } = split;
  const note = idle === null ? "without its idle time, which is unknown" : undefined;
  const parts = { compute, communication, copy, untraced: split.untraced_ns, idle: idle ?? 0 };
  return { label: `${side}: ${visible(name)}`, note, parts };
}

/** The steps that `diff` compared, over all runs, and otherwise each GPU's whole time. */
function Breakdown({ diff, sides }: { diff: Comparison; sides: Profile[] }) {
  const summaries = sides.map((side) => useResult(side, "summary"));
  const steps = diff.steps.filter((step) => step.before_split && step.after_split).slice(0, MOST_BARS_A_SIDE);
  const splits =
    steps.length > 0
      ? steps.flatMap((step) =>
          [step.before_split!, step.after_split!].map((split, at) => stepSplit(SIDES[at], step, split)),
        )
      : summaries.flatMap((summary, at) =>
          (summary ? timedDevices(summary).slice(0, MOST_BARS_A_SIDE) : [])
            .map(deviceSplit)
            .map((split) => ({ ...split, label: `${SIDES[at]}: ${split.label}` })),
        );
  if (splits.length === 0) return null;
  const isOfFirst = steps.length === 0 && diff.before.runs + diff.after.runs > 2;
  return (
    <Card
      title={steps.length > 0 ? "The mean step" : "GPU time"}
      hint={`Both sides are on one scale.${isOfFirst ? " These are their first runs." : ""}`}
      wide
    >
      <SplitBars splits={splits} />
    </Card>
  );
}

type Figures = Partial<WorkChange & StepChange> & Partial<Pick<NotableChange, "before" | "after">>;

function changeOf({ before_ns, after_ns, before, after }: Figures): number | null {
  if (typeof before === "number" && typeof after === "number") return before === 0 ? null : after / before;
  return before_ns == null || after_ns == null ? null : after_ns - before_ns;
}

/** The cells are the command's own words, and sort by the figures behind them. */
const FIGURES: Record<string, (row: Figures) => number | null | undefined> = {
  before_label: (row) => row.before_ns,
  after_label: (row) => row.after_ns,
  change_label: (row) => row.change,
  interval_label: (row) => row.change_low,
  calls_label: (row) => row.after_calls,
  steps_label: (row) => row.after_steps,
  impact_label: (row) => row.impact_ns,
  change: changeOf,
  before: ({ before }) => (typeof before === "number" ? before : null),
  after: ({ after }) => (typeof after === "number" ? after : null),
};

function sortable(table: Table): Table {
  // The terminal puts the name last.
  const columns = [...table.columns.slice(-1), ...table.columns.slice(0, -1)].map((column) =>
    column.key in FIGURES ? { ...column, figureOf: (row: object) => FIGURES[column.key](row) ?? null } : column,
  );
  const withFullName = (row: object) => ({ ...row, label: [(row as WorkChange).label, (row as WorkChange).name] });
  return { ...table, columns, rows: table.key === "kernels" ? table.rows.map(withFullName) : table.rows };
}

function Changes({ table }: { table: Table }) {
  const { key } = table;
  const [filter, setFilter] = useInUrl(`q.${key}`);
  const linkOf = (row: object) =>
    key === "kernels" && (row as WorkChange).after_calls > 0 ? kernelLink((row as WorkChange).name) : undefined;
  const action = ["kernels", "copies"].includes(key) && (
    <FilterBox label={`Filter ${key}`} value={filter} onChange={setFilter} />
  );
  return (
    <Card title={table.title} action={action} wide>
      <DataTable table={table} filter={filter} urlKey={`sort.${key}`} linkOf={linkOf} rowsAtFirst={ROWS_AT_FIRST} />
    </Card>
  );
}

/** A typical step where the run has one, and otherwise all of it. */
async function openSide(side: Profile): Promise<{ model: TimelineModel; start: Span }> {
  const [data, explanation] = await Promise.all([side.timeline(), side.result("explain")]);
  const step = "steps" in explanation ? explanation.steps.at(0) : undefined;
  const model = new TimelineModel(data);
  model.moment = step?.from_ns != null && step.to_ns != null ? [step.from_ns, step.to_ns] : null;
  return { model, start: model.moment ?? [0, data.outline.duration_ns] };
}

function Timelines({ sides }: { sides: Profile[] }) {
  const opened = useAsync(() => Promise.all(sides.map(openSide)), sides);
  useLayoutEffect(() => {
    if (!opened) return;
    const viewports = opened.map(({ model }) => model.viewport);
    // Neither may stop at its own end while the other zooms further out.
    const longest = Math.max(...viewports.map(({ whole }) => whole[1] - whole[0]));
    for (const { whole } of viewports) whole[1] = whole[0] + longest;
    const length = Math.max(...opened.map(({ start }) => start[1] - start[0]));
    opened.forEach(({ model, start }) => model.viewport.frame([start[0], start[0] + length], 0.05));
    const offset = viewports[1].from - viewports[0].from;
    let isFollowing = false;
    const stops = viewports.map((leader, at) =>
      leader.moved.listen(() => {
        if (isFollowing) return;
        isFollowing = true;
        const shift = at === 0 ? offset : -offset;
        viewports[1 - at].show(leader.from + shift, leader.to + shift);
        isFollowing = false;
      }),
    );
    return () => stops.forEach((stop) => stop());
  }, [opened]);
  if (!opened?.every(({ model }) => model.data.tracks.length > 0)) return null;
  return (
    <Card
      title="Timelines"
      hint="Lined up at a typical step, where the runs have one. Click either, and both zoom and pan together."
      wide
    >
      {opened.map(({ model }, at) => (
        <div class="side" role="group" aria-label={SIDES[at]}>
          <TimelineCanvas model={model} title={SIDES[at]} needsFocus />
        </div>
      ))}
    </Card>
  );
}

export function CompareView({ profile }: { profile: Profile }) {
  const sides = [profile.baseline, profile];
  const diff = useResult(profile, "diff");
  const tables = useMemo(
    () => (diff ? tablesOf(diff).filter(({ title, rows }) => title && rows.length > 0) : []).map(sortable),
    [diff],
  );
  return (
    <div class="page">
      <Result profile={profile} of="diff">
        {(result) => <Verdict diff={result} />}
      </Result>
      <div class="cards">
        {diff && <Breakdown diff={diff} sides={sides} />}
        <Timelines sides={sides} />
        {tables.map((table) => (
          <Changes key={table.key} table={table} />
        ))}
      </div>
    </div>
  );
}
