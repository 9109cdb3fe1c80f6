"""Records the scripted program of tests/scenario, on the stand-in driver of tests/fake or on a real GPU."""

import os
import subprocess

import pytest
from tracing import BUILD, WARPSIGHT, summary, warpsight

SCENARIO = BUILD / "tests" / "scenario"
FAKE = BUILD / "tests" / "fake"
OLD_CUPTI = FAKE.with_name("fake-old")


class Machine:
    """`faults` are the switches listed in tests/fake/cupti/state.h."""

    def __init__(self, folder, is_real):
        if not SCENARIO.exists():
            pytest.skip("recording needs a build with the CUDA toolkit")
        self.is_real = is_real
        self.folder = folder
        self.trace = folder / "run.wsp"
        self.usual_faults = ""

    def env(self, faults=""):
        return {} if self.is_real else {"LD_LIBRARY_PATH": str(FAKE), "FAKE_CUDA": f"{faults},{self.usual_faults}"}

    def arguments(self, steps, flags=()):
        steps = steps.split() if isinstance(steps, str) else steps
        return ["record", "-o", self.trace, *flags, "--", SCENARIO, *steps]

    def record(self, steps, *flags, faults="", env=None, **options):
        """Runs the steps under `record`, and returns the finished process."""
        return warpsight(*self.arguments(steps, flags), env={**self.env(faults), **(env or {})}, **options)

    def summary(self, steps, *flags, **options):
        self.record(steps, *flags, **options)
        return summary(self.trace)

    def start(self, steps, *flags, faults="", env=None):
        """Starts a recording in a process group of its own, with its output on pipes."""
        return subprocess.Popen(
            [WARPSIGHT, *map(str, self.arguments(steps, flags))],
            env={**os.environ, **self.env(faults), **(env or {})},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )


def calls(document):
    return {row["name"]: row["calls"] for row in document["kernels"]}


def warns(document, words):
    return any(words in warning for warning in document["warnings"])
