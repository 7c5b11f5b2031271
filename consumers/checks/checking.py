"""One replica's share of the checks for the live version: what it knows, and what it has still to check."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from itertools import islice

from pydantic import ValidationError

from consumers.checks.catalogue import Catalogue
from consumers.checks.duplicates import DuplicateFinder
from consumers.checks.labelled import Labelled
from consumers.checks.looks import Looks
from consumers.checks.tags import apart, judge
from consumers.checks.verdicts import DUPLICATE, Verdicts, pair_of
from infra.diskmap import DiskMap
from infra.kafka.changes import last_changes
from infra.kafka.groups import Group
from infra.kafka.records import Output, Record
from infra.stores.objects import Objects
from schemas import topics
from schemas.checks import Duplicate, Findings
from schemas.records import Embedding


class Checking:
    """It knows every article, since any may be a duplicate, and checks those of its own partitions."""

    def __init__(self, group: Group, partitions: Collection[int], objects: Objects) -> None:
        self.catalogue, self.verdicts = Catalogue(), Verdicts()
        self.looks: Looks | None = None
        self.positions: dict[int, int] = {}  # how far the catalogue has read the embeddings
        # Articles to check: at once, or when there is time. Only the `unseen` need their photos compared.
        self.pressing: set[str] = set()
        self.due: dict[str, None] = {}
        self.unseen: set[str] = set()
        self._group, self._partitions = group, partitions
        self._finder = DuplicateFinder(self.catalogue, objects.get)
        self._own: dict[str, int] = {}  # to its partition
        self._written = DiskMap()  # an article to its findings on the topic
        self._named_by: defaultdict[str, set[str]] = defaultdict(set)

    def recall(self, findings: Iterable[Record]) -> None:
        """What the topic says is checked again, since its reasons may have gone while nobody was checking."""
        for record in findings:
            self._written[record.key] = record.text
            if record.value is not None:
                self._own[record.key] = record.partition
                self.due[record.key] = None

    def learn(self, records: list[Record]) -> set[str]:
        """Takes in what is new among embedding records. Returns the articles whose photos did not change."""
        new = [record for record in records if record.offset >= self.positions.get(record.partition, 0)]
        self.positions.update((record.partition, record.offset + 1) for record in new)
        self._own.update((each.key, each.partition) for each in new if each.partition in self._partitions)
        for record in new:
            self.press(self._named_by.pop(record.key, ()), unseen=False)
        return self.catalogue.apply(last_changes(new, self._group))

    def hear(self, decisions: Iterable[Record]) -> None:
        for decision in self.verdicts.apply(decisions):
            is_pair = decision.kind == DUPLICATE
            self.press(decision.subject if is_pair else decision.subject[:1], unseen=is_pair)

    def press(self, article_ids: Iterable[str], unseen: bool) -> None:
        own = [article_id for article_id in article_ids if article_id in self._own]
        self.pressing.update(own)
        self.unseen.update(own if unseen else ())

    def sweep(self, partitions: Collection[int], unseen: bool) -> None:
        own = [article_id for article_id, partition in self._own.items() if partition in partitions]
        self.due.update(dict.fromkeys(own))
        self.unseen.update(own if unseen else ())

    def check(self, most_due: int) -> list[Output]:
        """Checks all that is pressing and some that is due. Returns the records that have changed."""
        article_ids = [*self.pressing.union(islice(self.due, most_due))]
        self.pressing.clear()
        articles = list(filter(None, map(self.catalogue.get, article_ids)))
        candidates = self._finder.candidates([each for each in articles if each.article_id in self.unseen])
        judged = judge([Labelled.of(vars(article), self.verdicts) for article in articles], self.looks)
        texts = dict.fromkeys(article_ids, "")
        for article, found in zip(articles, judged, strict=True):
            findings = Findings(article_id=article.article_id, model_version=article.model_version)
            findings.brand, findings.tags = apart(found)
            findings.duplicates = self._duplicates(article, candidates.get(article.article_id, []))
            if findings.duplicates or found:
                texts[article.article_id] = findings.model_dump_json()
        for article_id in article_ids:
            self.due.pop(article_id, None)
            self.unseen.discard(article_id)
        changed = {each: text for each, text in texts.items() if text != (self._written.get(each) or "")}
        self._written.update(changed.items())
        outputs = [
            Output(topics.CHECKS, article_id, text.encode() or None, partition=self._own[article_id])
            for article_id, text in changed.items()
        ]
        for withdrawn in texts.keys() - {article.article_id for article in articles}:
            del self._own[withdrawn]  # or memory and each sweep would grow with every article that ever was
            self._written.discard(withdrawn)
        return outputs

    def _duplicates(self, article: Embedding, candidates: list[str]) -> list[Duplicate]:
        before: list[Duplicate] = []
        with suppress(ValidationError):
            before = Findings.model_validate_json(self._written.get(article.article_id) or "").duplicates
        found = [
            each
            for each in self._finder.find(article, candidates, before)
            if pair_of(article.article_id, each.article_id) not in self.verdicts.pairs
        ]
        for each in found:
            self._named_by[each.article_id].add(article.article_id)
        return found
