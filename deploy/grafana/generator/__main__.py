"""Writes the dashboards as JSON. From the top: python -m deploy.grafana.generator [FOLDER]"""

import json
import sys
from pathlib import Path

from grafana_foundation_sdk.cog.encoder import JSONEncoder

from .run_dashboard import run_dashboard
from .server_dashboard import server_dashboard


def main() -> None:
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[1] / "dashboards"
    for name, builder in (("run", run_dashboard()), ("server", server_dashboard())):
        board = builder.build()
        for number, panel in enumerate(board.panels or [], start=1):
            panel.id_val = number
        text = json.dumps(board, cls=JSONEncoder, indent=1, sort_keys=True)
        (folder / f"{name}.json").write_text(text + "\n")


if __name__ == "__main__":
    main()
