"""Why a photo could not be had, when the fault is not ours."""

from typing import Self


class PhotoRefusedError(Exception):
    """Trying again would give the same answer."""

    def about(self, photo: str) -> Self:
        self.args = (f"{photo}: {self}",)
        return self


class PhotoDelayedError(PhotoRefusedError):
    """Its host may do better later.

    `wait` is the pause that the host asked for. `host_down` says that it has failed everyone for a while.
    """

    def __init__(self, cause: str, wait: float = 0, host_down: bool = False) -> None:
        super().__init__(cause)
        self.wait, self.host_down = wait, host_down
