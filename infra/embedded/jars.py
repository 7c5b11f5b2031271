"""The broker's jars: from a Maven repository, checked against the sums beside this file, and cached."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pooch
import structlog

from infra.errors import FashionDNAError, one_line
from infra.settings import ENV_PREFIX, Settings

SUMS = Path(__file__).with_name("kafka-jars.sha256")

log = structlog.get_logger()


def kafka_jars(settings: Settings) -> list[Path]:
    """A missing, damaged or half-downloaded jar is fetched again."""
    sums = {path: digest for digest, path in (line.split() for line in SUMS.read_text().splitlines()[1:])}
    folder = settings.cache / "jars"
    if not folder.exists():
        log.info("downloading Apache Kafka", jars=len(sums), to=str(folder))
    pooch.get_logger().setLevel("ERROR")
    for path in sums:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
    repository = pooch.create(
        folder, settings.maven_mirror.rstrip("/") + "/", registry=sums, retry_if_failed=2
    )
    try:
        with ThreadPoolExecutor(8) as pool:
            return [Path(jar) for jar in pool.map(repository.fetch, sums)]
    except (OSError, ValueError) as error:
        raise FashionDNAError(
            f"cannot get Kafka's jars ({ENV_PREFIX}MAVEN_MIRROR names another source): {one_line(error)}"
        ) from error
