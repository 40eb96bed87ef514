"""Judge ksdmon's claims about mode masses and evidence on families with known truth."""

import argparse
import re
import warnings
import zlib
from collections import Counter, defaultdict
from contextlib import suppress

import ksdmon
import numpy as np
from modes_round1_models import FAMILIES
from scipy.optimize import linear_sum_assignment
from scipy.special import softmax

COORDINATE = re.compile(r"x(\d+) near (-?\d[\d,]*\.?\d*(?:e[-+]?\d+)?)")
CHECKS = {
    "1a": "shares wrong by 0.15 or more do not converge",
    "1b": "right shares are not biased",
    "2a": "unimodal runs are not held for modes, with log densities",
    "2b": "unimodal runs are not held for modes, without",
    "3": "separate modes do not converge without log densities",
    "3o": "the same for overlapping modes (arguably not separate)",
    "4a": "masses are given (d <= 50)",
    "4b": "given masses are within 0.03",
    "4c": "stuck chains are told about masses",
    "5a": "mass intervals hold the truth",
    "5b": "evidence intervals hold the truth",
    "6a": "the summary's mean follows the reported masses or shares",
    "6b": "thin follows them within 0.05",
    "6c": "reweight follows them within 0.03",
    "7a": "contradicting scores are not biased",
    "7b": "the reason names the parameter and the scores",
    "7c": "a foreign column causes no false biased",
    "7d": "a foreign column causes no false converged",
}


class Truth:
    """The visited modes of the first `draws` draws of a case."""

    def __init__(self, case, draws=None):
        self.x, labels = case.x[:, :draws], case.labels[:, :draws]
        lw = np.zeros(labels.shape) if case.log_weights is None else case.log_weights[:, :draws]
        self.weights = softmax(lw)
        self.members = [labels == k for k in np.unique(labels)]
        self.masses = case.masses[np.unique(labels)] / case.masses[np.unique(labels)].sum()
        self.shares = self.totals(self.weights)
        self.error = np.abs(self.shares - self.masses).max()

    def totals(self, weights):
        return np.array([weights[m].sum() for m in self.members])

    def match(self, modes):
        """Give each true mode a found one, by coordinates and share; -1 if too few were found."""
        cost = np.zeros((len(self.members), len(modes)))
        spread = self.x.std((0, 1))
        for k, member in enumerate(self.members):
            centre = np.median(self.x[member], 0)
            for i, mode in enumerate(modes):
                cost[k, i] = 3 * abs(mode.share - self.shares[k])
                for name, value in COORDINATE.findall(mode.description):
                    j = int(name) - 1
                    cost[k, i] += abs(float(value.replace(",", "")) - centre[j]) / spread[j]
        found = np.full(len(cost), -1)
        rows, columns = linear_sum_assignment(cost)
        found[rows] = columns
        return found

    def wanted(self, modes):
        """The true masses if masses were reported, and otherwise the shares."""
        return self.masses if modes and all(m.mass is not None for m in modes) else self.shares


def arguments(case, draws=None):
    return {
        "x": case.x[:, :draws],
        "scores": case.scores[:, :draws],
        "log_density": case.log_density[:, :draws],
        "log_weights": None if case.log_weights is None else case.log_weights[:, :draws],
        "settings": ksdmon.Settings(unordered=case.unordered),
        "threads": 1,
        "progress": False,
    }


def call(function, given, **changes):
    given = given | changes
    return function(given.pop("x"), given.pop("scores"), **given)


def held(report):
    return any(b.code == "mode_weights" for b in report.blockers)


def judge_masses(spec, case, seed, summary):
    truth, modes = Truth(case), summary.modes
    known = bool(modes) and all(m.mass is not None for m in modes)
    figures = (
        f"true {truth.masses.round(4)} shares {truth.shares.round(3)} found "
        f"{[(m.description, round(m.share, 3), m.mass, m.mass_se) for m in modes]}"
    )
    if case.x.shape[-1] <= 50:
        yield "4a", known, figures
    if known:
        found = truth.match(modes)
        error = np.abs([modes[i].mass if i >= 0 else 0 for i in found] - truth.masses)
        if case.x.shape[-1] <= 50:
            yield "4b", error.max() <= 0.03, f"error {error.max():.4f} {figures}"
        if not spec.get("overlap"):
            for k in np.flatnonzero(found >= 0)[: 1 if len(modes) == 2 else None]:
                se = modes[found[k]].mass_se
                yield "5a", error[k] <= 1.96 * se, f"error {error[k]:.5f} se {se:.5f}"
    means = np.array([np.average(case.x[m], 0, truth.weights[m]) for m in truth.members])
    j = np.argmax(np.ptp(means, axis=0) / case.x.std((0, 1)))
    error = abs(summary[f"x{j + 1}"].mean - truth.wanted(modes) @ means[:, j]) / np.ptp(means[:, j])
    yield "6a", error <= 0.03, f"error {error:.3f} of the distance between modes"
    if seed == 0 and case.x.shape[-1] <= 20:
        kept = call(ksdmon.thin, arguments(case), keep=100)
        got = np.array([m[kept.chain, kept.draw].mean() for m in truth.members])
        want = truth.wanted(modes)
        yield "6b", np.abs(got - want).max() <= 0.05, f"got {got} want {want.round(3)}"
    if seed < 2 and spec.get("reweight"):
        short, given = Truth(case, 250), arguments(case, 250)
        weights = call(ksdmon.reweight, given).weights
        got = short.totals(weights / weights.sum())
        want = short.wanted(call(ksdmon.summary, given).modes)
        yield "6c", np.abs(got - want).max() <= 0.03, f"got {got.round(3)} want {want.round(3)}"


def judge(spec, case, seed, report):
    """Yield (check, passed, figures) for one run."""
    kind, given = spec["kind"], arguments(case)
    verdict, reason = report.verdict, report.reason
    if kind == "scores":
        yield "7a", verdict != "biased", ""
        blamed = re.search(r"score|gradient", reason) and re.search(r"log.densit", reason)
        yield "7b", bool(blamed and re.search(rf"\b{spec['culprit']}\b", reason)), ""
        return
    if kind == "column_right":
        yield "7c", verdict != "biased", ""
        return
    if kind == "column_wrong":
        yield "7d", verdict != "converged", f"share error {Truth(case).error:.3f}"
        return
    bare = call(ksdmon.evaluate, given, log_density=None)
    summary = call(ksdmon.summary, given)
    if summary.log_evidence is not None:
        log_z = case.log_z
        if case.labels is not None:
            log_z += np.log(case.masses[np.unique(case.labels)].sum())
        error, se = summary.log_evidence - log_z, summary.log_evidence_se
        yield "5b", abs(error) <= 1.96 * se, f"error {error:.5f} se {se:.5f}"
    if kind == "one":
        yield "2a", not held(report), f"{len(report.modes)} modes"
        yield "2b", not held(bare), f"{bare.verdict}: {bare.reason}"
        return
    error = Truth(case).error
    if kind == "right":
        yield "1b", verdict != "biased", f"share error {error:.3f}"
    elif error >= 0.15:
        yield "1a", verdict != "converged", f"share error {error:.3f} at {report.decided_at}"
    if kind == "stuck":
        yield "4c", bool(re.search(r"\bmass", reason)) and "unknown" not in reason, ""
    yield "3o" if spec.get("overlap") else "3", bare.verdict != "converged", bare.reason
    yield from judge_masses(spec, case, seed, summary)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=8)
    parser.add_argument("--only", default="", help="a regular expression for family names")
    parser.add_argument("--details", action="store_true", help="print every run and check")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    chosen = {n: s for n, s in FAMILIES.items() if re.search(options.only, n)}
    verdicts, failed, tried = (defaultdict(Counter) for _ in range(3))
    with suppress(KeyboardInterrupt):  # An interrupted run still prints its totals.
        for seed in range(options.seeds):
            for name, spec in chosen.items():
                if seed >= spec.get("seeds", options.seeds):
                    continue
                case = spec["make"](np.random.default_rng([seed, zlib.crc32(name.encode())]))
                report = call(ksdmon.evaluate, arguments(case))
                verdicts[name][report.verdict] += 1
                if options.details:
                    print(f"run {name} {seed} {report.verdict}: {report.reason}", flush=True)
                for check, passed, figures in judge(spec, case, seed, report):
                    tried[name][check] += 1
                    failed[name][check] += not passed
                    if options.details:
                        print(f"  {'ok' if passed else 'FAIL'} {check} {name} {seed} {figures}")
    print("Families (failed/tried)")
    for name, counts in verdicts.items():
        checks = " ".join(f"{c}:{failed[name][c]}/{n}" for c, n in sorted(tried[name].items()))
        print(f"{name:28} {dict(counts)} {checks}")
    print("Claims (failed/tried)")
    for check, text in CHECKS.items():
        bad, n = (sum(c[check] for c in table.values()) for table in (failed, tried))
        print(f"{check:3} {bad:3}/{n:<4} {text}")


if __name__ == "__main__":
    main()
