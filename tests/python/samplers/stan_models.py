"""One Stan program for all tests, built once and kept under CmdStan's prefix."""

import fcntl
import hashlib
import os
import subprocess
from pathlib import Path

from support import ROOT

PREFIX = os.environ.get("KSDMON_CMDSTAN_PREFIX")
REGRESSION = (ROOT / "client" / "python" / "examples" / "regression.stan").read_text()

# The example's regression. Without observations, K = 1 adds constrained types, and K = 2 a sphere.
# K = 3 adds a variable with a large offset, and K = 4 gives that a small multiplier.
PROGRAM = (
    REGRESSION.replace(
        "parameters {",
        """parameters {
  array[N == 0 && K == 1] simplex[4] w;
  array[N == 0 && K == 1] cholesky_factor_corr[3] L;
  array[N == 0 && K == 1] corr_matrix[3] Omega;
  array[N == 0 && K == 1] sum_to_zero_vector[3] effect;
  array[N == 0 && K == 1] ordered[2] cut;
  array[2 * (N == 0 && K == 1)] vector<lower=0>[2] rate;
  array[N == 0 && K == 2] unit_vector[2] direction;""",
    )
    .replace(
        "real<lower=0> sigma;",
        """real<lower=0> sigma;
  array[N == 0 && K > 2] real<offset=1000 * beta[1], multiplier=(K == 3 ? 1 : 0.01)> groups;""",
    )
    .replace(
        "model {",
        """model {
  groups ~ normal(1000 * beta[1], K == 3 ? 1 : 0.01);
  for (i in 1 : size(w)) {
    target += 4 * sum(log(w[i])) + 8 * log(L[i, 2, 2] * L[i, 3, 3]);
    target += -5 * (square(Omega[i, 1, 2]) + square(Omega[i, 1, 3]) + square(Omega[i, 2, 3]));
    target += -dot_self(effect[i]) - square(cut[i, 1] + 2) - square(cut[i, 2] - 2);
    target += 9 * sum(log(rate[1])) - sum(rate[1]) + 9 * sum(log(rate[2])) - 5 * sum(rate[2]);
  }""",
    )
)

# One object file of the model goes into both CmdStan's program and the library for nutpie.
RULES = """
%/bridge.o: %/bridge.cc
\t$(COMPILE.cpp) -o $@ $<
%/bridge.so: %/bridge.o %/regression.o
\t$(LINK.cpp) -shared $^ $(LDLIBS) $(TBB_TARGETS) -o $@
.SECONDARY:
"""


def cmdstan_folder():
    return Path(PREFIX).resolve() / "bin" / "cmdstan"


def built(target, program=PROGRAM, optimisation=0):
    """The path of `regression` or `bridge.so`."""
    prefix = Path(PREFIX).resolve()
    sources = {
        "regression.stan": program,
        "bridge.cc": Path(__file__).with_name("bridge.cc").read_text(),
        "rules.mk": RULES,
    }
    digest = hashlib.sha256(f"{program}{optimisation}".encode()).hexdigest()[:16]
    folder = prefix / "ksdmon-models" / digest
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for name, text in sources.items():
            if not (folder / name).exists() or (folder / name).read_text() != text:
                (folder / name).write_text(text)
        (compiler,) = (prefix / "bin").glob("*-conda-linux-gnu-c++")
        flags = [f"O={optimisation}", "STAN_THREADS=true", f"CXX={compiler} -fPIC -w"]
        # The package's main_threads.o is good, whatever its time stamp says.
        flags += ["--assume-old=src/cmdstan/main_threads.o", "-f", "makefile"]
        subprocess.run(
            ["make", "-s", *flags, "-f", folder / "rules.mk", folder / target],
            cwd=cmdstan_folder(),
            env=os.environ | {"PATH": f"{prefix / 'bin'}:{os.environ['PATH']}"},
            check=True,
        )
    return folder / target
