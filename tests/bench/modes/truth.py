"""Verdicts, masses and the evidence, on mixtures with known answers."""

from collections import Counter

import ksdmon
import numpy as np

from modes.mixtures import Banana, Funnel, Gaussian, Mixture, Skewed, Student

QUIET = {"threads": 1, "progress": False}
SHAPES = {"Gaussian": Gaussian(), "skewed": Skewed(), "t5": Student()}


def random_mixture(rng, dimensions):
    name = rng.choice(list(SHAPES))
    count = rng.choice([2, 2, 2, 3, 5, 10])
    masses = rng.dirichlet(np.full(count, 6.0))
    gap = rng.choice([3, 3.5, 4, 6, 10, 30])
    widths = rng.uniform(0.4, 1, count) if rng.random() < 0.5 else None
    d = rng.choice(dimensions)
    mixture = Mixture(rng, SHAPES[name], d, masses, gap, widths, rng.random() < 0.5)
    return mixture, f"{count} {name} modes, {gap} sd apart, d = {d}"


def wrong_by(masses, error):
    """The largest or the smallest mode gets so much more, and the others less."""
    k = masses.argmax() if masses.max() < 0.6 else masses.argmin()
    shares = masses * (1 - masses[k] - error) / (1 - masses[k])
    shares[k] = masses[k] + error
    return shares


def verdicts(rng, runs, details):
    counts = {}
    for _ in range(runs):
        mixture, name = random_mixture(rng, [1, 2, 5, 10, 20, 50] * 3 + [200])
        wrong = mixture.run(rng, wrong_by(mixture.masses, 0.15))
        without = {key: wrong[key] for key in ("x", "scores")}
        for kind, run, false in (
            ("Right shares", mixture.run(rng), "biased"),
            ("Wrong by 0.15", wrong, "converged"),
            ("Wrong, with no log densities", without, "converged"),
        ):
            report = ksdmon.evaluate(**run, **QUIET)
            counts.setdefault(kind, Counter())[report.verdict] += 1
            if details and (
                report.verdict == false or (report.verdict, false) == ("running", "biased")
            ):
                print(f"  {kind}, {name}: {report.verdict}: {report.reason}")
    for kind, count in counts.items():
        print(f"| {kind} | {count['converged']} | {count['biased']} | {count['running']} |")


def masses(rng, runs, details):
    errors, held, unfound = {True: [], False: []}, [], 0
    evidence = []
    for _ in range(runs):
        mixture, name = random_mixture(rng, [1, 2, 5, 10, 20, 50])
        summary = ksdmon.summary(**mixture.run(rng, wrong_by(mixture.masses, 0.15)), **QUIET)
        if summary.log_evidence is not None:
            evidence.append(abs(summary.log_evidence) < 1.96 * summary.log_evidence_se)
        if len(summary.modes) != len(mixture.masses) or summary.modes[0].mass is None:
            unfound += 1
            if details:
                print(f"  {name}: {len(summary.modes)} found; {summary.log_evidence_note[:60]}")
            continue
        # Modes are told apart here by their shares, so those with like shares are left out.
        order = np.argsort(-mixture.shares)
        apart = np.abs(np.subtract.outer(*[mixture.shares[order]] * 2)) + np.eye(len(order))
        worst = 0
        for mode, truth, least in zip(
            summary.modes, mixture.masses[order], apart.min(1), strict=True
        ):
            if least > 0.03:
                held.append(abs(mode.mass - truth) < 1.96 * mode.mass_se)
                worst = max(worst, abs(mode.mass - truth))
        errors[" 3" in name.split(",")[1]].append(worst)
        if details and worst > 0.03:
            print(f"  {name}: off by {worst:.3f}, {summary.modes[0].mass_se:.3f}")
    print(f"Masses were given for {runs - unfound} of {runs} runs.")
    print(f"Their intervals held {np.mean(held):.1%} of {len(held)}.")
    for touch, worst in errors.items():
        near = np.sum(np.less(worst, 0.03))
        print(f"Gaps {'below' if touch else 'from'} 4 sd: within 0.03 in {near} of {len(worst)}.")
    print(f"The evidence's interval held {np.mean(evidence):.1%} of {len(evidence)}.")


def one_mode(rng, runs, details):
    shapes = SHAPES | {
        "banana": Banana(0.5),
        "sharp banana": Banana(2),
        "funnel": Funnel(0.7),
        "steep funnel": Funnel(2),
    }
    for name, shape in shapes.items():
        split, warned, held, errors = 0, 0, [], []
        for _ in range(runs // 4):
            d = rng.choice([2, 3, 5, 10, 20, 50])
            run = Mixture(rng, shape, d, [1.0], correlated=rng.random() < 0.5).run(rng)
            report = ksdmon.evaluate(**run, whole=True, **QUIET)
            split += bool(report.modes)
            warned += any(warning.code == "other_density" for warning in report.warnings)
            summary = ksdmon.summary(**run, **QUIET)
            if summary.log_evidence is not None:
                errors.append(abs(summary.log_evidence))
                held.append(errors[-1] < 1.96 * summary.log_evidence_se)
                if details and not held[-1]:
                    print(f"  d = {d}: {summary.log_evidence:.3f} ± {summary.log_evidence_se:.3f}")
        median = f"{np.median(errors):.3f}" if errors else ""
        print(
            f"| {name} | {runs // 4} | {split} | {warned} | {len(held)} | {sum(held)} | {median} |"
        )
