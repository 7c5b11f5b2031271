"""How much of an import may be unfinished at once: enough to keep the workers busy, and no more."""

from collections import defaultdict, deque

# Live events wait behind this much work at the present pace, within the bounds below, in photos.
WINDOW_SECONDS = 2
SMALLEST = 48
# Unchanged articles fly through, but the next ones may not be unchanged.
LARGEST_UNPROVEN = 192
# A withdrawal, or an article whose photos are known, as a share of a photo. A power of two adds up exactly.
LIGHT_EVENT = 1 / 16
# The photos of a host that has delivered none for this long compete with nobody.
STALLED_SECONDS = 1.5


class Window:
    def __init__(self) -> None:
        self._in_intake: defaultdict[str, float] = defaultdict(float)  # by host
        self._moved: dict[str, float] = {}
        self._in_worker = 0.0
        self._finished: deque[tuple[float, float, bool]] = deque()  # when, photos, whether the network ran

    def room(self, now: float) -> float:
        while self._finished and self._finished[0][0] < now - WINDOW_SECONDS:
            self._finished.popleft()
        proven = sum(photos for _, photos, ran in self._finished if ran)
        unproven = min(sum(photos for _, photos, _ in self._finished), LARGEST_UNPROVEN)
        coming = sum(photos for host, photos in self._in_intake.items() if not self.is_stalled(host, now))
        return max(SMALLEST, proven, unproven) - coming - self._in_worker

    def is_stalled(self, host: str, now: float) -> bool:
        return now - self._moved.get(host, now) > STALLED_SECONDS

    def published(self, host: str, photos: float, now: float) -> None:
        self._in_intake[host] += photos
        self._moved.setdefault(host, now)

    def left_intake(self, host: str, photos: float, now: float) -> None:
        self._in_intake[host] -= photos
        self._moved[host] = now
        self._in_worker += photos
        if not self._in_intake[host]:
            del self._in_intake[host], self._moved[host]

    def finished(self, photos: float, outcome: str, now: float) -> None:
        self._in_worker -= photos
        if outcome != "dead":  # a failing host says nothing of the workers' pace
            self._finished.append((now, photos, outcome == "embedded"))
