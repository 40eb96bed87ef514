"""Results as Markdown."""

from collections.abc import Iterable


def table(header: list[str], rows: Iterable[Iterable[object]]) -> None:
    def cell(value: object) -> str:
        if isinstance(value, float):
            return f"{value:.3g}" if value < 1000 else f"{value:,.0f}"
        return str(value)

    print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(map(cell, row)) + " |", flush=True)
