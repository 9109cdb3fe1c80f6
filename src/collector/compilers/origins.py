"""Finds the program's own lines and modules behind the kernels that Inductor generates.

Three things are joined. Comments in the generated file list each kernel's ATen nodes. The text of the ATen graph gives
each node's source line. Both may come from a cache, from before the program was edited, so a line counts only if
Dynamo's graph of this run has it too, and that graph gives its number and its module.
"""

import ast
import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

Frame = tuple[str, int, str, str]  # the file, line, function and code
Row = tuple[str, str, int, str, int, str, str, str]

WHOLE_KERNEL = -1
# The code of these functions has lines of its own, and Triton's line tables do not say where it was inlined.
INLINED = 0
WRITTEN_IN_TRITON = r"triton_helpers\.|tl\.(sum|max|min|cumsum|sigmoid|rand\w*)\("
# A generated line that could come from more of the program's lines is left without any.
MOST_CANDIDATES = 2
# Matching a kernel's statements with its nodes takes time for each pair.
MOST_PAIRS = 250_000

OPERATORS = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div", ast.USub: "neg"}
OPERATORS |= {ast.Gt: "gt", ast.GtE: "ge", ast.Lt: "lt", ast.LtE: "le", ast.Eq: "eq", ast.NotEq: "ne"}
# The nodes that become several statements, with the words that those begin with. Any other keeps its own name.
EXPANSIONS = {
    "sum": ("sum", "accumulate"),
    "mean": ("sum", "accumulate", "div"),
    "amax": ("max",),
    "amin": ("min",),
    "pow": ("pow", "mul"),
    "reciprocal": ("div",),
    "relu": ("maximum",),
    "clamp_min": ("maximum",),
    "clamp_max": ("minimum",),
    "var_mean": ("welford", "sum", "sub", "mul_self", "div"),
    "var": ("welford", "sum", "sub", "mul_self", "div"),
    "prepare_softmax_online": ("online_softmax", "max", "sub", "exp", "sum"),
}
# These only change a value's type or shape, and those pass it on unless a node says otherwise.
CARRIERS = ("to", "broadcast_to", "reshape")
PASSERS = ("", "store", "where")


class Traced(NamedTuple):
    """A node of Dynamo's graph."""

    name: str
    innermost: Frame
    own: Frame
    module_path: str
    module_class: str


class AtenNode(NamedTuple):
    name: str
    operator: str
    inputs: list[str]


def own_frame(frames: list[Frame]) -> Frame:
    """The innermost outside PyTorch. What follows a graph break runs in a function that Dynamo has renamed."""
    torch_folder = os.path.dirname(sys.modules["torch"].__file__ or "") + os.sep
    file, line, function, code = next(
        (each for each in frames[::-1] if not each[0].startswith(torch_folder)), frames[-1]
    )
    return file, line, re.sub(r"^(torch_dynamo_resume_in_)+|(_at_\d+)+$", "", function), code


def module_of(node: Any, scope: dict[str, Any]) -> tuple[str, str]:
    """Such as "Net.layers.0.norm" and "LayerNorm"."""
    module_type = sys.modules["torch"].nn.Module
    roots = {name: type(value).__name__ for name, value in scope.items() if issubclass(type(value), module_type)}
    stack = list((node.meta.get("nn_module_stack") or {}).values())
    if not stack:
        only = next(iter(roots.values())) if len(roots) == 1 else ""
        return only, only
    path, kind = stack[-1]
    root, *rest = [word for word in re.findall(r"\w+", path)[1:] if word not in ("_modules", "_orig_mod")] or [""]
    return ".".join([roots.get(root, root), *rest]), getattr(kind, "__name__", "")


def traced_nodes(nodes: Iterable[Any], scope: dict[str, Any]) -> list[Traced]:
    traced = []
    for node in nodes:
        stack = re.findall(r'File "(.*)", line (\d+), in (.*)(?:\n    (.*))?', node.meta.get("stack_trace") or "")
        if frames := [(file, int(line), function, code.strip()) for file, line, function, code in stack]:
            traced.append(Traced(node.name, frames[-1], own_frame(frames), *module_of(node, scope)))
    return traced


def traced_by_aten_name(traced: list[Traced], graph_text: str) -> dict[str, list[Traced]]:
    """For each ATen node, the traced nodes of its line."""
    by_frame, by_code = defaultdict(list), defaultdict(list)
    for node in traced:
        for frame in {node.innermost, node.own}:
            by_frame[frame[0], frame[1], frame[3]].append(node)
            by_code[frame[3]].append(node)
    found: dict[str, list[Traced]] = {}
    present: list[Traced] = []
    for text in map(str.strip, graph_text.splitlines()):
        if comment := re.search(r"^#.*?File: (.*):(\d+) in \S+, code: ?(.*)", text):
            file, line, code = comment.groups()
            present = by_frame[file, int(line), code] or (by_code[code] if code else [])
        elif text.startswith("# No stacktrace"):
            present = []
        elif name := re.match(r"(\w+)(: .*)? = ", text):
            found.setdefault(name[1], present)
    return found


def show_module(nodes: list[Traced]) -> str:
    """One kernel can serve the same line of many layers, as in "Net.layers.*.norm (LayerNorm)"."""
    # Of a module and those that its line calls, the line is the outer one's.
    depth = min(node.module_path.count(".") for node in nodes)
    if len({node.module_class for node in nodes}) > 1:
        nodes = [node for node in nodes if node.module_path.count(".") == depth]
    paths, classes = {node.module_path for node in nodes}, {node.module_class for node in nodes}
    if len(paths) > 1:
        paths = {re.sub(r"\.\d+\b", ".*", path) for path in paths}
    if len(classes) > 1:
        return ""
    kind = classes.pop()
    return kind if len(paths) > 1 or paths == {kind} else f"{paths.pop()} ({kind})"


def operation_of(value: ast.expr) -> str:
    while True:
        if isinstance(value, ast.Subscript):
            value = value.value
        elif isinstance(value, ast.Call) and isinstance(value.func, ast.Attribute):
            if value.func.attr not in CARRIERS:
                return value.func.attr
            is_function = isinstance(value.func.value, ast.Name) and value.func.value.id == "tl"
            value = value.args[0] if is_function else value.func.value
        elif isinstance(value, ast.Compare):
            return OPERATORS.get(type(value.ops[0]), "")
        elif isinstance(value, (ast.BinOp, ast.UnaryOp)):
            operation = OPERATORS.get(type(value.op), "")
            left, right = (getattr(getattr(value, side, None), "id", "") for side in ("left", "right"))
            if operation == "add" and left.startswith("_tmp"):
                return "accumulate"
            return "mul_self" if operation == "mul" and left and left == right else operation
        else:
            return ""


class Statements:
    """Matches a generated kernel's statements with its ATen nodes.

    A statement can come from any node that does its operation. Those are then narrowed down by the flow of values: the
    node of a statement must depend on the nodes of its operands. Sets of nodes are the bits of an integer.
    """

    def __init__(self, source: str, nodes: list[AtenNode]) -> None:
        self.nodes = nodes
        place = {node.name: index for index, node in enumerate(nodes)}
        self.before: list[int] = []  # for each node, those that a statement's operand can come from
        for index, node in enumerate(nodes):
            before = 1 << index if node.operator in EXPANSIONS else 0
            for earlier in (place[name] for name in node.inputs if place.get(name, index) < index):
                before |= 1 << earlier | self.before[earlier]
            self.before.append(before)
        self.candidates: dict[int, int] = {}  # by line, for statements that compute
        self.unmatched: set[int] = set()  # those of them that no node is named for, and so any may have made
        self.operands: dict[int, set[int]] = {}  # for every line, the loads and computations that it takes
        self.read(source)
        if len(self.candidates) * len(nodes) > MOST_PAIRS:
            self.operands.clear()
        while self.operands and self.narrow():
            pass

    def nodes_that_do(self, operation: str) -> int:
        def does(operator: str) -> bool:
            return operation.removesuffix("_self") == operator or operation.startswith(EXPANSIONS.get(operator, ()))

        return sum(1 << index for index, node in enumerate(self.nodes) if does(node.operator))

    def read(self, source: str) -> None:
        made_by: dict[str, set[int]] = {}
        statements = [each for each in ast.walk(ast.parse(source)) if isinstance(each, (ast.Assign, ast.Expr))]
        for statement in sorted(statements, key=lambda each: each.lineno):
            line, operation = statement.lineno, operation_of(statement.value)
            used = [each.id for each in ast.walk(statement.value) if isinstance(each, ast.Name)]
            operands = set().union(*(made_by.get(name, ()) for name in used))
            if operation == "load":
                operands = {line}
            elif operands and (candidates := self.nodes_that_do(operation)):
                self.candidates[line] = candidates
            elif operands and operation not in PASSERS:
                self.candidates[line] = (1 << len(self.nodes)) - 1
                self.unmatched.add(line)
            self.operands[line] = operands
            for target in getattr(statement, "targets", ()):
                for name in (each.id for each in ast.walk(target) if isinstance(each, ast.Name)):
                    made_by[name] = {line} if line in self.candidates else operands

    def narrow(self) -> bool:
        earlier = dict(self.candidates)
        for line in self.candidates:
            for operand in self.operands[line] & self.candidates.keys():
                kept = feeding = 0
                may_share_node = line in self.unmatched or operand in self.unmatched
                for index, strictly_before in enumerate(self.before):
                    before = strictly_before | may_share_node << index
                    if self.candidates[line] >> index & 1 and before & self.candidates[operand]:
                        kept |= 1 << index
                        feeding |= before
                # With none left, Inductor did something that is not known here.
                if kept:
                    self.candidates[line] = kept
                    self.candidates[operand] &= feeding
        return self.candidates != earlier

    def nodes_by_line(self) -> Iterator[tuple[int, list[str]]]:
        """A load belongs to the first statement that uses it, and a cast or a store to the one that made its value."""
        owners = dict(self.candidates)
        for line in self.candidates:
            for load in self.operands.get(line, ()):
                owners.setdefault(load, self.candidates[line])
        for line, operands in self.operands.items():
            chosen = owners.get(line, 0) or owners.get(max(operands, default=0), 0)
            yield line, [node.name for index, node in enumerate(self.nodes) if chosen >> index & 1]


def aten_nodes(comments: str) -> list[AtenNode]:
    found = re.findall(r"^#   %(\w+) .*= call_function\[target=(.*?)\]\((.*)", comments, re.MULTILINE)
    # As in torch.ops.aten.add.Tensor.
    return [
        AtenNode(name, (target.split(".")[3:] or [""])[0], re.findall(r"%(\w+)", rest)) for name, target, rest in found
    ]


def origins(traced: list[Traced], generated: str, graph_text: str, is_backward: bool, by_line: bool) -> Iterator[Row]:
    """The kernel, its file and its line, and then the program's file, line, function, code and module."""
    by_aten_name = traced_by_aten_name(traced, graph_text)
    # One kernel may be called for many layers. In a backward graph these names are not Dynamo's.
    served: dict[str, set[str]] = defaultdict(set)
    for names, kernel in re.findall(r"Source Nodes: \[(.*?)\].*\n(?:(?! *#).*\n)*? *(\w+)\.run\(", generated):
        served[kernel].update(() if is_backward else names.split(", "))

    def places(kernel: str, names: Iterable[str]) -> dict[Frame, list[Traced]]:
        found = defaultdict(list)
        # The nodes of one line share their list, which is long in a deep model.
        for of_line in {id(each): each for each in map(by_aten_name.get, names) if each}.values():
            for node in [node for node in of_line if node.name in served[kernel]] or of_line:
                found[node.own].append(node)
        return found

    pattern = r"^# kernel path: (.*)\n((?:#.*\n)*)(\w+) = async_compile\.triton\('\w+', '''((?s:.*?))'''"
    for path, comments, kernel, source in re.findall(pattern, generated, re.MULTILINE):
        file, nodes = os.path.basename(path), aten_nodes(comments)
        whole = places(kernel, (node.name for node in nodes))
        modules = {frame: show_module(of_frame) for frame, of_frame in whole.items()}
        for frame, module in modules.items():
            yield (kernel, file, WHOLE_KERNEL, *frame, module)
        if not by_line or len(whole) < 2:
            continue
        names_by_line = dict(Statements(source, nodes).nodes_by_line())
        calling = [line for line, text in enumerate(source.split("\n"), 1) if re.search(WRITTEN_IN_TRITON, text)]
        names_by_line[INLINED] = [name for line in calling for name in names_by_line.get(line, ())]
        for line, names in names_by_line.items():
            found = places(kernel, names)
            for frame in found if len(found) <= MOST_CANDIDATES else ():
                yield (kernel, file, line, *frame, modules[frame])
