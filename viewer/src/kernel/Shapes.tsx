// The launch shapes of one kernel, each of which has a page. The tables add them all up.
import type { Kernel } from "../data/results";
import { counted, showCount, showNs, visible } from "../format";
import { linkTo } from "../route";

export const showExtent = (extent: number[] | null) =>
  extent?.filter((_, at) => at === 0 || extent.slice(at).some((size) => size !== 1)).join(" × ") ?? "unknown";

export function Shapes({ kernel, kernels }: { kernel: Kernel; kernels: Kernel[] }) {
  const shapes = [...kernels.entries()].filter(([, { name }]) => name === kernel.name);
  if (shapes.length < 2) return null;
  const calls = shapes.reduce((sum, [, shape]) => sum + shape.calls, 0);
  const hasSeveralGpus = shapes.some(([, { gpu }]) => gpu !== kernel.gpu);
  return (
    <details class="notice shapes">
      <summary>
        This page is one of the kernel’s {shapes.length} launch shapes, with {showCount(kernel.calls)} of its{" "}
        {counted(calls, "call")}.
      </summary>
      <ul>
        {shapes.map(([index, shape]) => (
          <li>
            <a href={linkTo({ view: "kernels", kernel: index })} aria-current={shape === kernel}>
              Grid {showExtent(shape.launch.grid)}, block {showExtent(shape.launch.block)}
              {shape.variant && `, with ${visible(shape.variant.label)}`}
              {shape.problems.length > 0 && `, for ${visible(shape.problems[0])}`}
              {shape.is_trial && ", in an autotuner’s trials"}
              {hasSeveralGpus && `, on ${visible(shape.gpu ?? "an unnamed GPU")}`}
            </a>
            : {counted(shape.calls, "call")}, {showNs(shape.total_ns)}
          </li>
        ))}
      </ul>
    </details>
  );
}
