"""A batch of the embeddings topic, as the changes that a store has to make."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from pydantic import ValidationError

from infra.kafka.groups import Group
from infra.kafka.records import Output, Record, refuse
from schemas.records import Embedding


@dataclass
class Changes:
    """No article appears twice."""

    records: list[Embedding] = field(default_factory=list)
    withdrawn: list[str] = field(default_factory=list)
    letters: list[Output] = field(default_factory=list)


def last_changes(batch: Iterable[Record], group: Group) -> Changes:
    changes = Changes()
    latest: dict[str, Embedding | None] = {}
    for record in batch:
        try:
            parsed = None if record.value is None else Embedding.model_validate_json(record.value)
        except ValidationError as error:
            changes.letters.append(refuse(record, group.service, error))
            continue
        if parsed and (parsed.article_id, parsed.model_version) != (record.key, group.version):
            changes.letters.append(refuse(record, group.service, f"wrong key or version on {record.topic}"))
        else:
            latest[record.key] = parsed
    changes.records = [parsed for parsed in latest.values() if parsed]
    changes.withdrawn = [article_id for article_id, parsed in latest.items() if not parsed]
    return changes
