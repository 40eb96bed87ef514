"""Judge ksdmon's claims about modes and evidence on families with known truth.

Prints failures/trials of each check for each family, then the totals. A check's name starts with
the number of its claim. Checks in brackets are counts of permitted outcomes, not of failures.
"""

import argparse
import re
import time
import warnings
import zlib
from collections import Counter, defaultdict

import ksdmon
import numpy as np
from modes_round2_models import families
from scipy.optimize import linear_sum_assignment

QUIET = {"threads": 1, "progress": False}
NEAR = re.compile(r"x(\d+) near (-?\d[\d,]*\.?\d*(?:e[-+]?\d+)?)")
SELECTION_SEEDS, SELECTION_TOLERANCE, REWEIGHT_DRAWS = 2, 0.05, 250


class Truth:
    """The modes that a run visited: their shares, masses, centres and spreads."""

    def __init__(self, run, draws=None):
        x, labels = run.x[:, :draws], run.labels[:, :draws]
        weights = np.ones(labels.shape)
        if run.log_weights is not None:
            weights = np.exp(run.log_weights - run.log_weights.max())[:, :draws]
        visited = np.unique(labels)
        inside = [labels == mode for mode in visited]
        self.labels = np.searchsorted(visited, labels)
        self.share = np.array([weights[i].sum() for i in inside]) / weights.sum()
        self.mass = run.mass[visited] / run.mass[visited].sum()
        self.centre = np.array([np.average(x[i], 0, weights[i]) for i in inside])
        self.sd = np.sqrt(self.share @ np.array([x[i].var(0) for i in inside]))
        self.error = np.abs(self.share - self.mass).max()

    def match(self, modes):
        """Pairs of (found modes, true mass). Parts of a split mode are grouped together.

        A found mode whose share shows that it merges several true ones is left out.
        """
        cost = np.zeros((len(modes), len(self.mass)))
        for row, mode in zip(cost, modes, strict=True):
            row += (10 * (mode.share - self.share)) ** 2
            for name, value in NEAR.findall(mode.description):
                j = int(name) - 1
                row += ((float(value.replace(",", "")) - self.centre[:, j]) / self.sd[j]) ** 2
        owner = cost.argmin(1)
        rows, columns = linear_sum_assignment(cost)
        owner[rows] = columns
        groups = {k: [m for m, o in zip(modes, owner, strict=True) if o == k] for k in set(owner)}
        return [
            (group, self.mass[k])
            for k, group in groups.items()
            if abs(sum(m.share for m in group) - self.share[k]) < 0.05
        ]


def known(modes):
    return bool(modes) and all(mode.mass is not None for mode in modes)


def held(report):
    return any(blocker.code == "mode_weights" for blocker in report.blockers)


def told(report):
    return f"{report.verdict}: {report.reason}"


def listed(modes):
    def figure(value):
        return "unknown" if value is None else f"{value:.4f}"

    return "; ".join(
        f"{m.description}: share {m.share:.3f}, mass {figure(m.mass)} se {figure(m.mass_se)}"
        for m in modes
    )


def arguments(run, draws=None):
    arrays = {"log_density": run.log_density, "log_weights": run.log_weights}
    options = {name: a[:, :draws] for name, a in arrays.items() if a is not None}
    return (run.x[:, :draws], run.scores[:, :draws]), options | QUIET


def check_evidence(run, summary):
    if run.log_evidence is None:
        return
    yield "(5 evidence withheld)", summary.log_evidence is None, summary.log_evidence_note
    if summary.log_evidence is not None:
        # The integral over the visited modes.
        truth = run.log_evidence + np.log(run.mass[np.unique(run.labels)].sum())
        error, se = summary.log_evidence - truth, summary.log_evidence_se
        yield "5 evidence interval", abs(error) > 1.96 * se, f"error {error:+.4f}, se {se:.4f}"


def check_masses(truth, summary):
    modes, note = summary.modes, f"truth {truth.mass.round(4)}; {listed(summary.modes)}"
    yield "(4 masses withheld)", not known(modes), note
    yield "(4 modes miscounted)", len(modes) != len(truth.mass), note
    pairs = truth.match(modes) if known(modes) else []
    if not pairs:
        return
    errors = [sum(m.mass for m in group) - mass for group, mass in pairs]
    worst = np.abs(errors).max()
    if truth.centre.shape[1] <= 50:
        yield "4 masses within 0.03", worst > 0.03, f"error {worst:.4f}; {note}"
    # Two masses carry one interval between them.
    count = 1 if len(truth.mass) == 2 else len(pairs)
    for error, (group, mass) in zip(errors[:count], pairs, strict=False):
        se = np.linalg.norm([m.mass_se for m in group])
        yield (
            "5 mass interval",
            abs(error) > 1.96 * se,
            f"mass {mass:.3g}, error {error:+.3g}, se {se:.3g}",
        )


def check_selection(run, truth, summary, seed):
    goal = truth.mass if known(summary.modes) else truth.share
    error = summary["x1"].mean - goal @ truth.centre[:, 0]
    allowed = 0.03 * np.ptp(truth.centre[:, 0]) + 0.2 * truth.sd[0]
    yield "6 summary", abs(error) > allowed, f"mean off by {error:+.3f}, allowed {allowed:.3f}"
    if seed >= SELECTION_SEEDS or run.x.shape[-1] > 30:
        return

    def compare(name, shares, goal):
        note = f"got {shares.round(3)}, wanted {goal.round(3)}"
        return name, np.abs(shares - goal).max() > SELECTION_TOLERANCE, note

    arrays, options = arguments(run)
    kept = ksdmon.thin(*arrays, keep=100, **options)
    counts = np.bincount(truth.labels[kept.chain, kept.draw], minlength=len(goal))
    yield compare("6 thin", counts / counts.sum(), goal)
    if seed == 0:
        arrays, options = arguments(run, REWEIGHT_DRAWS)
        part = Truth(run, REWEIGHT_DRAWS)
        goal = part.mass if known(ksdmon.summary(*arrays, **options).modes) else part.share
        weights = ksdmon.reweight(*arrays, **options).weights
        yield compare("6 reweight", np.bincount(part.labels.ravel(), weights.ravel()), goal)


def judge(family, run, seed):
    """Yield (check, failed, note) for one run."""
    arrays, options = arguments(run)
    report = ksdmon.evaluate(*arrays, **options)
    verdict, note = report.verdict, told(report)
    yield f"({verdict})", True, note
    if family.kind == "scores":
        named = re.search(rf"\b{family.blame}\b", report.reason)
        blamed = re.search("score|gradient", report.reason)
        yield "7 wrong scores biased", verdict == "biased", note
        yield "7 wrong scores not named", not (named and blamed), note
        return
    if family.kind == "column":
        false = "biased" if family.sound else "converged"
        yield f"7 wrong column {false}", verdict == false, note
        return

    bare = ksdmon.evaluate(*arrays, **(options | {"log_density": None}))
    summary = ksdmon.summary(*arrays, **options)
    yield from check_evidence(run, summary)
    if family.kind == "unimodal":
        yield "2 held, with densities", held(report), note
        yield "2 held, without", held(bare), told(bare)
        return

    truth = Truth(run)
    note = f"shares off by {truth.error:.3f}; {note}"
    if family.kind == "right":
        yield "1 right shares biased", verdict == "biased", note
    elif truth.error >= 0.15:
        yield "1 wrong shares converged", verdict == "converged", note
    name = "3 converged, overlapping" if family.overlap else "3 converged, separate"
    yield name, bare.verdict == "converged", told(bare)
    if family.kind == "stuck":
        yield "4 stuck chains not told", not known(report.modes), note
    if not family.overlap:
        yield from check_masses(truth, summary)
        yield from check_selection(run, truth, summary, seed)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=8, help="runs of each family")
    parser.add_argument("--only", default="", help="a regular expression for family names")
    parser.add_argument("--details", action="store_true", help="print each verdict and failure")
    args = parser.parse_args()
    warnings.filterwarnings("ignore", module="ksdmon")  # they repeat the reasons
    failures, trials, where = Counter(), Counter(), defaultdict(Counter)
    for family in families():
        if not re.search(args.only, family.name):
            continue
        failed, tried, details, start = Counter(), Counter(), [], time.process_time()
        for seed in range(min(args.seeds, family.max_seeds or args.seeds)):
            run = family.make(np.random.default_rng([zlib.crc32(family.name.encode()), seed]))
            for check, bad, note in judge(family, run, seed):
                tried[check] += 1
                if bad:
                    failed[check] += 1
                    where[check][family.name] += 1
                    details.append(f"    seed {seed} [{check}] {note}")
        counts = "; ".join(f"{c} {failed[c]}/{tried[c]}" for c in sorted(tried))
        print(f"{family.name} ({time.process_time() - start:.0f} s): {counts}", flush=True)
        if args.details:
            print("\n".join(details), flush=True)
        failures.update(failed)
        trials.update(tried)
    print("\nTotals")
    for check in sorted(trials, key=lambda c: c.lstrip("(")):
        names = ", ".join(f"{name} {n}" for name, n in where[check].items())
        print(
            f"{check}: {failures[check]}/{trials[check]}",
            names if re.match(r"\(?\d", check) else "",
        )


if __name__ == "__main__":
    main()
