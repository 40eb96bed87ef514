"""Has a released server write a store that takes many steps to migrate. From tests/:

KSDMON_BIN_DIR=RELEASE/build/bin python -m conformance.large_store data/store/NAME.db.xz
"""

import lzma
import sys
import tempfile
from pathlib import Path

import numpy as np
from ksdmon.v1 import monitor_pb2 as pb
from support.server_checks import running_server
from support.wire import Wire

COUNT, DIMENSION = 400, 100
SETTINGS = {
    "scale": pb.SCALE_NONE,
    "diffusion": pb.DIFFUSION_SUPPLIED,
    "diffusion_shape": pb.DIFFUSION_SHAPE_SCALAR,
}


def arrays_of(chain):
    """Between them, the two chains have every column of format 1. They compress well."""
    draw = np.arange(COUNT)
    positions = np.add.outer(draw % 61 - 30.0, np.arange(DIMENSION) % 4 + chain) / 16
    return {
        "positions": positions,
        "scores": -positions,
        ("weights", "log_weights")[chain]: 1 + draw / 64,
        "divergent": (draw % 7 == chain).astype(np.uint8),
        "diffusion": 2 + draw / 64,
        "diffusion_divergence": positions / 2,
    }


def main(sample):
    with tempfile.TemporaryDirectory() as folder:
        with running_server(Path(folder)) as server:
            wire = Wire(server.address)
            wire.create("large", DIMENSION, chains=2, **SETTINGS)
            for chain in (0, 1):
                wire.send("large", chain=chain, **arrays_of(chain))
            wire.stop("large", "enough")
        Path(sample).write_bytes(lzma.compress((server.data_dir / "ksdmon.db").read_bytes()))


if __name__ == "__main__":
    main(sys.argv[1])
