"""Prints the tables of docs/remedies.md."""

import argparse
import os
import warnings
from pathlib import Path

import ksdmon

from remedies import cost
from remedies.at_the_stop import at_the_stop
from remedies.coverage import coverage
from remedies.least import least, least_of_many
from remedies.posteriors import posteriors
from remedies.truth import truth
from remedies.tuning import tuning

SECTIONS = {
    "truth": truth,
    "coverage": coverage,
    "at-the-stop": at_the_stop,
    "summary": cost.summary_cost,
    "thin": lambda seed: cost.thinning_speed(seed, Path(os.environ["KSDMON_PEERS_PYTHON"])),
    "million": cost.million,
    "reweight": cost.reweighting_cost,
    "least": least,
    "least-of-many": least_of_many,
    "tuning": tuning,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="scripts/benchmark-remedies", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)}; all by default")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--posteriors",
        type=Path,
        metavar="FOLDER",
        help="instead, the gain on your own runs: .npz files of x and s, as (chains, draws, d)",
    )
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(sorted(unknown))}")
    if options.posteriors and not any(options.posteriors.glob("*.npz")):
        parser.error(f"there is no .npz file in {options.posteriors}")
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    warnings.simplefilter("ignore", ksdmon.MonitorWarning)
    if options.posteriors:
        posteriors(options.posteriors)
    for section in options.sections or ([] if options.posteriors else SECTIONS):
        print(f"\n### {section}", flush=True)
        SECTIONS[section](options.seed)
