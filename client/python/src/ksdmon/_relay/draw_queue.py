from collections import deque
from dataclasses import dataclass


@dataclass
class _Stretch:
    """Consecutive draws that have the same optional arrays, so that one batch can hold them."""

    count: int
    arrays: dict[str, bytearray]
    widths: dict[str, int]  # Bytes for each draw.


class DrawQueue:
    """The draws of one chain that the server has not yet acknowledged, oldest first."""

    def __init__(self) -> None:
        self.count = 0
        self._stretches: deque[_Stretch] = deque()

    def append(self, count: int, arrays: dict[str, bytes]) -> None:
        if not self._stretches or self._stretches[-1].arrays.keys() != arrays.keys():
            widths = {name: len(array) // count for name, array in arrays.items()}
            self._stretches.append(_Stretch(0, {name: bytearray() for name in arrays}, widths))
        stretch = self._stretches[-1]
        for name, array in arrays.items():
            stretch.arrays[name] += array
        stretch.count += count
        self.count += count

    def front(self, most_draws: int, most_bytes: int) -> tuple[int, dict[str, bytes]]:
        """The count and the arrays of a batch of the oldest draws: at least one."""
        stretch = self._stretches[0]
        count = max(1, min(stretch.count, most_draws, most_bytes // sum(stretch.widths.values())))
        return count, {
            name: bytes(array[: count * stretch.widths[name]])
            for name, array in stretch.arrays.items()
        }

    def drop(self, count: int) -> int:
        """Forgets the oldest draws, and returns how many bytes they took."""
        size = 0
        self.count -= count
        while count:
            stretch = self._stretches[0]
            dropped = min(count, stretch.count)
            for name, array in stretch.arrays.items():
                del array[: dropped * stretch.widths[name]]
            size += dropped * sum(stretch.widths.values())
            count -= dropped
            stretch.count -= dropped
            if not stretch.count:
                self._stretches.popleft()
        return size
