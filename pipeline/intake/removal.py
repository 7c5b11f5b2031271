"""Deleting the renditions of withdrawn articles, once every worker must be past them."""

import time
from collections.abc import Callable
from itertools import islice

from infra.stores.objects import Objects, renditions_of

# Events wait while these are deleted.
ARTICLES_AT_ONCE = 20


class Removals:
    """Intake runs it between batches, so no photo is deleted while an event that needs it is under way."""

    def __init__(self, objects: Objects, days: float) -> None:
        self._objects, self._seconds = objects, days * 86_400
        self._due: dict[str, float] = {}  # earliest first

    def note(self, article_id: str, withdrawn_at: float | None) -> None:
        """None for an article that is there again."""
        self._due.pop(article_id, None)
        if withdrawn_at is not None:
            self._due[article_id] = withdrawn_at + self._seconds

    def sort(self) -> None:
        """After noting several partitions' histories."""
        self._due = dict(sorted(self._due.items(), key=lambda item: item[1]))

    def due_in(self) -> float:
        return next(iter(self._due.values()), float("inf")) - time.time()

    def remove_some(self, is_busy: Callable[[str], bool]) -> None:
        now = time.time()
        for article_id, due in list(islice(self._due.items(), ARTICLES_AT_ONCE)):
            if due > now:
                return
            if is_busy(article_id):
                self.note(article_id, now + 1)
                continue
            for key, _ in list(self._objects.ages(renditions_of(article_id))):
                self._objects.delete(key)
            del self._due[article_id]
