"""A batch of a topic that is keyed by article, as the changes that a store has to make."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from infra.kafka.groups import Group
from infra.kafka.records import Output, Record, refuse


@dataclass
class Changes:
    """No article appears twice. The records are of the topic's own type."""

    records: list[Any] = field(default_factory=list)
    withdrawn: list[str] = field(default_factory=list)
    offsets: dict[str, int] = field(default_factory=dict)  # of each article's change
    letters: list[Output] = field(default_factory=list)


def last_changes(batch: Iterable[Record], group: Group) -> Changes:
    changes = Changes()
    latest: dict[str, Any] = {}
    parse = group.source.record.model_validate_json
    for record in batch:
        try:
            parsed: Any = None if record.value is None else parse(record.value)
        except ValidationError as error:
            changes.letters.append(refuse(record, group.service, error))
            continue
        if parsed and (
            parsed.article_id != record.key or (group.version and parsed.model_version != group.version)
        ):
            changes.letters.append(refuse(record, group.service, f"wrong key or version on {record.topic}"))
        else:
            latest[record.key], changes.offsets[record.key] = parsed, record.offset
    changes.records = [parsed for parsed in latest.values() if parsed]
    changes.withdrawn = [article_id for article_id, parsed in latest.items() if not parsed]
    return changes
