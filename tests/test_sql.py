"""`sql`: queries over a trace in place."""

import csv
import io
import re

import pytest
from tracing import AWKWARD_NAMES, ROOT, result, warpsight


@pytest.fixture
def steps(trace):
    """Twenty steps of two kernels, each step in a chunk of its own."""
    trace.add("shapes", grid_x=4, block_x=128).kernel("untimed", 50, None)
    for step in range(20):
        at = 1000 * (step + 1)
        trace.range("step", at, at + 100).range("aten::add", at + 15, at + 30, kind="operator")
        trace.launch("void ns::gemm<float>(float*)", at + 10, at + 200, at + 300 + step, shape=0)
        trace.launch("add", at + 20, at + 400, at + 410).flush()
    return trace.write()


def rows(path, statement, *flags):
    return [tuple(row.values()) for row in result("sql", path, statement, *flags)["rows"]]


def test_aggregates_and_added_functions(steps):
    statement = """SELECT short_name(name), count(*), sum(duration_ns), median(duration_ns), quantile(duration_ns, 1)
                   FROM kernels WHERE name != 'add' GROUP BY name ORDER BY 2 DESC"""
    assert rows(steps, statement) == [("gemm<float>", 20, 2190, 109.5, 119), ("untimed", 1, None, None, None)]


def test_gpu_events_need_no_joins(steps):
    statement = "SELECT offset_ns, start_ns - launch_ns, grid_x, range_name, operator FROM gpu_events LIMIT 3"
    assert rows(steps, statement) == [(None,) * 5, (200, 190, 4, "step", None), (400, 380, None, "step", "aten::add")]


@pytest.mark.parametrize("table", ["kernels", "gpu_events"])
@pytest.mark.parametrize(
    "condition",
    [
        "start_ns >= 3200 AND start_ns <= 5200",
        "start_ns > 3200 AND end_ns < 5410",
        "end_ns >= 3302 AND start_ns < 3201",
        "start_ns < 2300 OR start_ns > 19000",
        "start_ns > 3199.5 AND start_ns < 9223372036854775807",
    ],
)
def test_reading_a_window_changes_no_answer(steps, table, condition):
    windowed = rows(steps, f"SELECT start_ns FROM {table} WHERE {condition}")
    assert windowed
    assert windowed == rows(steps, f"SELECT start_ns FROM {table} WHERE ({condition}) + 0")


def test_join_of_large_tables_is_not_quadratic(trace):
    for index in range(30_000):
        trace.launch("k", 10 * index, 10 * index + 5, 10 * index + 8)
    statement = (
        "SELECT sum(k.start_ns - c.start_ns) AS wait FROM kernels k JOIN api_calls c USING (process, correlation)"
    )
    assert result("sql", trace.write(), statement, timeout=30)["rows"] == [{"wait": 150_000}]


def test_script_from_stdin_with_views_and_comments(steps):
    script = """\ufeff-- Launches.\r
        CREATE TEMP VIEW waits AS SELECT k.name, k.start_ns - c.end_ns AS wait
        FROM kernels k JOIN api_calls c USING (correlation);\r
        SELECT count(name) FROM waits; SELECT max(wait), max(wait) FROM waits; /* done */ -- really"""
    assert result("sql", steps, "-", input=script)["rows"] == [{"max(wait)": 379, "max(wait):2": 379}]
    assert result("sql", steps, "-", input="-- one\rSELECT 1 AS n\r")["rows"] == [{"n": 1}]
    assert rows(steps, "-- one\nSELECT 1") == [(1,)]


def test_window_and_top(steps):
    assert rows(steps, "SELECT count(*) FROM kernels", "--from", "1us", "--to", "3us") == [(4,)]
    assert len(rows(steps, "SELECT * FROM kernels", "--top", 3)) == 3
    shown = warpsight("sql", steps, "SELECT name, start_ns FROM kernels", "--top", 2).stdout
    assert re.search(r"The first 2 rows.*untimed +NULL.*\(float\*\) +1200\n.*--top 0", shown, re.S)


def test_names_stay_text_in_every_format(trace):
    for name in AWKWARD_NAMES:
        trace.kernel(name, 1, 2)
    arguments = (trace.write(), "SELECT name FROM kernels")
    assert sorted(rows(*arguments)) == sorted((name.decode(errors="replace"),) for name in AWKWARD_NAMES)
    shown = {form: warpsight("sql", *arguments, "--format", form).stdout for form in ("text", "csv", "md")}
    assert not any("\x1b" in output for output in shown.values())
    assert "</script>" not in shown["md"]
    assert ["'=1+1"] in list(csv.reader(io.StringIO(shown["csv"])))


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("SELECT * FROM kernel", "kernels?"),
        ('SELECT "duration" FROM kernels', "Did you mean duration_ns"),
        ("SELECT grid_x FROM kernels", "It is a column of gpu_events, shapes."),
        ("SELEC 1", "syntax error"),
        (" -- nothing", "is empty"),
        ("DELETE FROM kernels", "can read the trace and nothing else"),
        ("ATTACH 'made.db' AS other; SELECT 1", "can read the trace and nothing else"),
        ("VACUUM INTO 'made.db'", "can read the trace and nothing else"),
        ("SELECT quantile(duration_ns, 90) FROM kernels", "from 0 to 1"),
    ],
)
def test_bad_queries(steps, statement, message):
    failed = warpsight("sql", steps, statement, "--format", "json", code=2, cwd=steps.parent)
    assert message in failed.stderr
    assert failed.stdout == ""
    assert list(steps.parent.iterdir()) == [steps]


def test_every_listed_column_has_a_meaning_and_can_be_read(steps):
    columns = result("sql", "--tables")["columns"]
    assert all(column["doc"] for column in columns)
    for table in {column["table"] for column in columns}:
        listed = [column["name"] for column in columns if column["table"] == table]
        assert result("sql", steps, f"SELECT * FROM {table}")["columns"] == listed


def test_queries_in_the_docs_run(steps):
    queries = re.findall(r"```sql\n(.*?)```", (ROOT / "docs" / "sql.md").read_text(), re.S)
    assert len(queries) >= 4
    for statement in queries:
        assert result("sql", steps, statement)["columns"]
