"""The regression of stan_regression.py, sampled by nutpie until the verdict."""

from typing import Any

import ksdmon
import ksdmon.nutpie
import nutpie
from stan_regression import DATA, MOST_DRAWS, PROGRAM


def main() -> Any:
    compiled = nutpie.compile_stan_model(
        filename=PROGRAM, coords={"term": ["intercept", "slope"]}, dims={"beta": ["term"]}
    )
    with ksdmon.serve():
        return ksdmon.nutpie.sample(compiled.with_data(**DATA), draws=MOST_DRAWS, seed=1)


if __name__ == "__main__":
    print(ksdmon.report_of(main()))
