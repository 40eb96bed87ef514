"""What the correction gains on real runs, whose truth is not known."""

from pathlib import Path

import ksdmon
import numpy as np
from speed.tables import table


def posteriors(folder: Path) -> None:
    """Each .npz file has the draws `x` and the scores `s`, as (chains, draws, d)."""

    def row(path: Path) -> list[object]:
        with np.load(path) as file:
            x, s, divergent = file["x"], file["s"], file.get("divergent")
        found = ksdmon.summary(x, s, divergent=divergent, threads=1)
        if found[0].mean_se is None:
            return [x.shape[2], f"none: {found.warnings[0].code}", "", ""]
        rows = found.to_pandas()
        ratios = rows["mean_se"] / rows["raw_mean_se"]
        # This check needs no standard error: how far apart are the chains' own estimates?
        alone = [
            ksdmon.summary(*chain, first_kept_draw=found.first_kept_draw, threads=1).to_pandas()
            for chain in zip(x, s, strict=True)
        ]
        raw, corrected = (np.var([t[key] for t in alone], axis=0) for key in ("raw_mean", "mean"))
        return [x.shape[2], np.median(ratios**-2), ratios.max(), np.median(raw / corrected)]

    table(
        ["Posterior", "d", "Median gain", "Worst error / plain", "Median gain between chains"],
        ([path.stem, *row(path)] for path in sorted(folder.glob("*.npz"))),
    )
