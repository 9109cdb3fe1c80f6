#!/usr/bin/env bash
# all.sh BUILD [gpu|cpu] runs every benchmark, one at a time, and goes on where one fails. Each interleaves its own peers.
# Their output is also kept in BUILD/bench/results. REPEATS (3) sets how often the longest ones start anew, FLIGHT (300)
# the flight recorder's seconds, MATRICES the study's inputs, and OTHER_CUPTI a second CUPTI for a server's costs.
set -uo pipefail
cd "$(dirname "$0")/.." || exit
build=$(realpath "$1")
half=${2:-both}
python=${PYTHON:-python3}
repeats=${REPEATS:-3}
program=$build/bin/warpsight
results=$build/bench/results
failed=()

step() {
  echo "== $1, at $SECONDS s"
  "${@:2}" 2>&1 | tee "$results/$1.txt" || failed+=("$1")
}

script() { step "$1" "$python" -u "bench/$1.py" "${@:2}"; }

on_gpu() {
  script counters --build "$build" --output "$results" --repeats "$((repeats + 1))"
  script counter_values --build "$build" --output "$results"
  script recording --build "$build" --output "$results" --repeats "$repeats"
  script long_runs --build "$build" --seconds "${FLIGHT:-300}"
  script windows --warpsight "$program"
  if [[ -n ${OTHER_CUPTI:-} ]]; then
    step long_runs_other "$python" -u bench/long_runs.py speed --build "$build" --cupti "$OTHER_CUPTI"
    step windows_other "$python" -u bench/windows.py --warpsight "$program" --cupti "$OTHER_CUPTI"
  fi
  PYTHONPATH=$build/lib/python3/dist-packages script after_profile
  script stacks --build "$build" --output "$results/stacks" --repeats "$repeats"
  script explain_pairs "$results/pairs" --warpsight "$program"
  script what_if "$results/what-if" --warpsight "$program"
  script formulas --warpsight "$program"
  script memory "$results/memory" --warpsight "$program"
  script blind "$results/blind" --warpsight "$program"
  script diff_noise "$results/noise" --warpsight "$program"
  script sweep_cost "$results/study" --matrices "${MATRICES:-}"
}

on_cpu() {
  script scale --build "$build" summary explain
  script import_speed --program "$program"
  script ranks --build "$build"
  script sweep_noise --build "$build"
  script attach --build "$build"
  script remote --build "$build"
  scripts/viewer-tool.sh
  WARPSIGHT_BUILD=$build step viewer node bench/viewer.mjs
}

mkdir -p "$results"
case $half in
  gpu | cpu) "on_$half" ;;
  both) on_gpu; on_cpu ;;
  *) echo "The half to run is gpu or cpu, not '$half'." >&2; exit 2 ;;
esac
echo "== done at $SECONDS s${failed[*]:+; failed: ${failed[*]}}"
((${#failed[@]} == 0))
