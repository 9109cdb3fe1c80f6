"""Runs inside the recorded program, and reports what Triton and torch.compile build.

Nothing here runs when a kernel is launched, and nothing imports either library. Their insides change between
releases, so a report that fails is dropped, and the program never sees the failure.
"""

import sys

TYPE_CHECKING = False  # importing typing would slow the start of a program that has no use for this file
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

UNKNOWN = -1
WORD_BYTES = 4
# A backward graph is compiled long after its forward one, but hardly this many graphs later.
MOST_GRAPHS = 256
LONGEST_VALUE = 40
LONGEST_REASON = 120
# Dynamo's own words for the breaks that it does not explain.
PLAIN_REASONS = {"generic_jump": "Data-dependent branching", "step_unsupported": "Unsupported Python code"}


def quietly(report: "Callable[..., None]", *arguments: object) -> None:
    try:
        report(*arguments)
    except Exception:
        return


def report_after(owner: type, method: str, report: "Callable[[Any, Any], None]") -> None:
    """`report` gets the object, and what the method returned."""
    original = getattr(owner, method)

    def reported(self: object, /, *arguments: object, **named: object) -> object:
        result = original(self, *arguments, **named)
        quietly(report, self, result)
        return result

    reported.__wrapped__ = original  # type: ignore[attr-defined]
    setattr(owner, method, reported)


def show_constants(constants: "dict[str, Any]") -> str:
    shown = []
    for name, value in constants.items():
        if type(value).__name__ == "constexpr":
            value = value.value
        # Any other object's text would come from the program's own code.
        if type(value) in (int, float, bool, str, type(None)) or type(value).__name__ == "dtype":
            shown.append(f"{name}={str(value)[:LONGEST_VALUE].replace(', ', ',')}")
    return ", ".join(shown)


def products_in(triton_ir: str) -> "tuple[int, ...]":
    """Of the tl.dot in loops: their number, whether one feeds another, and the first one's tile and operand bits."""
    import re

    loops: list[int] = []  # the indents of those that are open
    computed: set[str] = set()  # the values that depend on such a product
    tiles, is_chained = [], False
    for line in filter(str.strip, triton_ir.splitlines()):
        indent = len(line) - len(line.lstrip())
        loops = [each for each in loops if each < indent] + [indent] * ("scf.for " in line)
        made, _, used = line.partition(" = ")
        operands = re.findall(r"%\w+", used)
        is_product = bool(loops) and used.startswith("tt.dot ")
        if is_product:
            tiles.append(re.search(r": tensor<(\d+)x(\d+)x[a-z]+(\d+)\w*> \* tensor<\d+x(\d+)x[a-z]", used))
            is_chained |= not computed.isdisjoint(operands[:2])
        if is_product or not computed.isdisjoint(operands):
            computed.update(re.findall(r"%\w+", made))
    rows, depth, bits, columns = map(int, tiles[0].groups()) if tiles and tiles[0] else [UNKNOWN] * 4
    return len(tiles), is_chained, rows, columns, depth, bits


class Hooks:
    """It is a finder that finds nothing: each import is a moment to see whether a library has arrived."""

    def __init__(self, trace: "dict[str, Callable[..., None]]", origins_source: str, wants_lines: bool) -> None:
        self.trace = trace
        self.origins_source = origins_source
        self.origins: dict[str, Any] = {}
        self.wants_lines = wants_lines
        self.graphs: dict[object, tuple[Any, Any]] = {}
        self.awaited: dict[tuple[str, str], Callable[[Any], None]] = {
            ("triton.knobs", "runtime"): self.watch_loads,
            ("torch._dynamo.output_graph", "OutputGraph"): self.watch_graphs,
            ("torch._dynamo.output_graph", "GraphCompileReason"): self.watch_breaks,
            ("torch._inductor.output_code", "CompiledFxGraph"): self.watch_generated_code,
            ("torch._inductor.runtime.triton_heuristics", "StaticTritonCompileResult"): self.watch_launchers,
        }

    def find_spec(self, *_arguments: object, **_named: object) -> None:
        quietly(self.watch_arrivals)

    def watch_arrivals(self) -> None:
        for key in list(self.awaited):
            module = sys.modules.get(key[0])
            found = None if module is None else vars(module).get(key[1])
            if found is not None and (watch := self.awaited.pop(key, None)):
                quietly(watch, found)

    def watch_loads(self, knobs: "Any") -> None:
        knobs.kernel_load_end_hook.add(self.on_kernel_load)

    def on_kernel_load(self, *_arguments: object) -> None:
        quietly(self.report_loaded_kernel, sys._getframe())

    # Triton's hook is told neither the constants nor the grid, but its callers hold both.
    def report_loaded_kernel(self, frame: "Any") -> None:
        kernel, blocks = None, UNKNOWN
        for _ in range(8):
            if (frame := frame.f_back) is None:
                break
            if frame.f_code.co_name == "_init_handles":
                kernel = frame.f_locals["self"]
            elif kernel is not None and frame.f_code.co_name == "run" and "grid_0" in frame.f_code.co_varnames:
                x, y, z = (frame.f_locals[f"grid_{axis}"] for axis in range(3))
                blocks = x * y * z if type(x) is type(y) is type(z) is int else UNKNOWN
                break
        if kernel is None:
            return
        source, built = kernel.src, kernel.metadata
        declared = [each for each in source.fn.params if each.is_constexpr]
        constants = show_constants({each.name: source.constants.get((each.num,), ...) for each in declared})
        code = kernel.asm.get("ttir")
        # A loop over tl.range can have its own.
        own_stages = [int(rest.partition(" ")[0]) for rest in (code or "").split("tt.num_stages = ")[1:]]
        settings = (constants, built.num_warps, max(own_stages or [built.num_stages]))
        footprint = (kernel.n_regs, WORD_BYTES * kernel.n_spills, built.shared, blocks)
        # Warps that only load make a pipeline of their own, to which no advice on tiles and stages applies.
        products = products_in(code) if code and "tt.warp_specialize" not in code else [UNKNOWN] * 6
        self.trace["variant"](kernel.name, *settings, *footprint, *products)

    # Inductor loads most of its kernels without Triton.
    def watch_launchers(self, result_class: type) -> None:
        def report(result: "Any", launcher: "Any") -> None:
            kernel, values, config = result.kernel, result.compile_meta["constants"], launcher.config
            names = [kernel.arg_names[index] for index in kernel.declared_constexprs]
            constants = show_constants({name: values.get(name, ...) for name in names})
            footprint = (launcher.n_regs, WORD_BYTES * launcher.n_spills, launcher.shared)
            self.trace["variant"](
                kernel.name, constants, kernel.num_warps, config.num_stages, *footprint, *[UNKNOWN] * 7
            )

        report_after(result_class, "make_launcher", report)

    def from_origins(self, name: str) -> "Any":
        if not self.origins:
            names: dict[str, Any] = {"__name__": "warpsight_origins"}
            exec(compile(self.origins_source, "<frozen warpsight_origins>", "exec"), names)
            self.origins = names
        return self.origins[name]

    def report_break(self, reason: "Any", graph: "str | None") -> None:
        if reason is None or not reason.graph_break:
            return
        frames = [(each.filename, each.lineno, each.name, "") for each in reason.user_stack]
        file, line, function, _ = self.from_origins("own_frame")(frames)
        words = reason.reason.strip().partition("\n")[0][:LONGEST_REASON]
        self.trace["graph_break"](file, line, function, PLAIN_REASONS.get(words.partition(" ")[0], words), graph)

    def watch_breaks(self, reason_class: type) -> None:
        report_after(reason_class, "__post_init__", lambda reason, _: self.report_break(reason, None))

    def compile_id(self) -> object:
        return sys.modules["torch._guards"].CompileContext.current_compile_id()

    # Dynamo traces the program anew in each run, so its graph has today's lines, whatever the caches hold.
    def watch_graphs(self, graph_class: "Any") -> None:
        original = graph_class.call_user_compiler

        def remember(output: "Any", module: "Any") -> None:
            if len(self.graphs) >= MOST_GRAPHS:
                del self.graphs[next(iter(self.graphs))]
            nodes = self.from_origins("traced_nodes")(module.graph.nodes, output.local_scope)
            self.graphs[self.compile_id()] = (nodes, output.compile_subgraph_reason)

        def call_user_compiler(output: object, module: object, /, *arguments: object, **named: object) -> object:
            quietly(remember, output, module)
            return original(output, module, *arguments, **named)

        graph_class.call_user_compiler = call_user_compiler

    # This follows a compilation and a hit in the cache alike.
    def watch_generated_code(self, code_class: type) -> None:
        def report(code: "Any", _: object) -> None:
            nodes, reason = self.graphs[self.compile_id()]
            is_backward = bool(code.fx_kwargs.get("is_backward"))
            if not is_backward:
                quietly(self.report_break, reason, f"{code.cache_key}.py")
            texts = (code.source_code, code.inductor_post_grad_graph_str)
            for row in self.from_origins("origins")(nodes, *texts, is_backward, self.wants_lines):
                self.trace["origin"](*row, is_backward)

        report_after(code_class, "post_compile", report)


def install(
    variant: "Callable[..., None]",
    origin: "Callable[..., None]",
    graph_break: "Callable[..., None]",
    origins_source: str,
    wants_lines: bool,
) -> None:
    hooks = Hooks({"variant": variant, "origin": origin, "graph_break": graph_break}, origins_source, wants_lines)
    hooks.find_spec()
    # It is never taken out again, which would make an import that is under way skip another finder.
    sys.meta_path.insert(0, hooks)
