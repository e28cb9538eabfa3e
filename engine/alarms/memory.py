"""What must be remembered of each channel between one check and the next."""

from collections.abc import Sequence

import msgspec
import numpy as np

from engine.alarms.tracking import INSIDE
from engine.core.channels import Channel
from engine.core.clock import Seconds

NEVER = INSIDE


class Memory:
    """Named arrays of times or numbers, one for each channel. Channels may have come or gone since it was saved."""

    def __init__(self, channels: Sequence[Channel], saved: bytes = b"") -> None:
        self._ids = np.array([channel.id for channel in channels], np.int64)
        stored = msgspec.msgpack.decode(saved, type=dict[str, bytes]) if saved else {"": b""}
        self._old = {name: np.frombuffer(blob, "<i8") for name, blob in stored.items()}
        self._arrays = {"": self._ids}

    def knows(self, name: str) -> bool:
        return name in self._old or name in self._arrays

    def times(self, name: str) -> Seconds:
        """To be changed in place. Only the arrays that were asked for are saved again."""
        if name not in self._arrays:
            self._arrays[name] = np.full(len(self._ids), NEVER, np.int64)
            if name in self._old:
                _, new, old = np.intersect1d(self._ids, self._old[""], assume_unique=True, return_indices=True)
                self._arrays[name][new] = self._old[name][old]
        return self._arrays[name]

    def numbers(self, name: str) -> np.typing.NDArray[np.float64]:
        """As `times`. The bits of NEVER read as NaN."""
        return self.times(name).view(np.float64)

    def saved(self) -> bytes:
        return msgspec.msgpack.encode({name: array.astype("<i8").tobytes() for name, array in self._arrays.items()})
