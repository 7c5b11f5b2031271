"""The topics and ACLs that the services need where they may create nothing."""

import re
import shlex
from collections.abc import Iterator, Sequence
from typing import Any

from infra.errors import FashionDNAError
from infra.settings import Settings
from schemas import topics
from schemas.records import STARTER, VERSION_PATTERN

# Each also allows Describe.
OPERATIONS = {
    "topic": ["Read", "Write", "DescribeConfigs"],
    "group": ["Read", "Delete"],  # retiring a version deletes its groups
    "transactional-id": ["Write"],
}


def make_plan(settings: Settings, versions: Sequence[str]) -> dict[str, Any]:
    for version in versions:
        if not re.fullmatch(VERSION_PATTERN, version):
            raise FashionDNAError(f"{version!r} cannot name a model version")
    prefix = settings.topic_prefix
    principal = f"User:{settings.kafka_options.get('sasl.username', 'fashiondna')}"
    scope = {"name": prefix, "pattern": "prefixed"} if prefix else {"name": "*", "pattern": "literal"}
    return {
        "topics": [
            {
                "name": prefix + topic.name,
                "partitions": settings.partitions if topic.by_article else 1,
                "config": dict(topic.config),
            }
            for topic in topics.all_topics(dict.fromkeys([STARTER, *versions]))
        ],
        "acls": [
            {"principal": principal, "resource": resource, **scope, "operations": operations}
            for resource, operations in OPERATIONS.items()
        ],
    }


def as_commands(plan: dict[str, Any]) -> Iterator[str]:
    """$KAFKA_ARGS stands for the operator's own --bootstrap-server and --command-config."""
    for topic in plan["topics"]:
        words = [
            "--create",
            "--if-not-exists",
            "--topic",
            topic["name"],
            "--partitions",
            str(topic["partitions"]),
        ]
        words += [word for name, value in topic["config"].items() for word in ("--config", f"{name}={value}")]
        yield f"kafka-topics.sh $KAFKA_ARGS {shlex.join(words)}"
    for acl in plan["acls"]:
        words = ["--add", "--allow-principal", acl["principal"], f"--{acl['resource']}", acl["name"]]
        words += ["--resource-pattern-type", acl["pattern"]]
        words += [word for operation in acl["operations"] for word in ("--operation", operation)]
        yield f"kafka-acls.sh $KAFKA_ARGS {shlex.join(words)}"
