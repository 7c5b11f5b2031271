"""`python -m consumers.design.night [DATE]`: sends what is unsent, and does that night's runs."""

import os
import sys
from datetime import date

import structlog

from consumers.design import archive
from consumers.design.designers import read_designers
from consumers.design.job import night_id, propose
from consumers.design.nights import Nights
from consumers.design.rules import Audience
from consumers.design.snapshot import Snapshot
from consumers.design.study import Brief
from infra.errors import FashionDNAError, UnavailableError
from infra.kafka.cluster import Kafka
from infra.kafka.switch import read_switch
from infra.logs import configure_logs
from infra.settings import load_settings
from infra.stores.objects import Objects

USUAL_SEGMENTS = 8

log = structlog.get_logger()


def run_night(kafka: Kafka, night: date) -> None:
    """Runs that an earlier attempt finished are not made again."""
    settings, designers, version = kafka.settings, read_designers(kafka), read_switch(kafka).live
    snapshot = Snapshot(settings, {})
    segments = [*snapshot.segments(), *snapshot.clusters()][:USUAL_SEGMENTS]
    # All customers come last, so theirs is the latest run, which the page opens with.
    for audience in designers.rules.nightly or [Audience(segment=each) for each in (*segments, None)]:
        brief = Brief(audience, seed=night.toordinal())
        if archive.has_run(settings, night_id(night, brief)):
            continue
        try:
            proposals = archive.store(settings, propose(snapshot, version, brief, designers, night))
        except UnavailableError:
            raise
        except FashionDNAError as error:
            log.info("nothing to propose", cause=str(error), **audience.model_dump())
            continue
        archive.announce(kafka, proposals[0].run.run_id)
        log.info("proposed", run=proposals[0].run.run_id, proposals=len(proposals), **audience.model_dump())


def main() -> None:
    os.nice(19)
    configure_logs()
    kafka = Kafka(load_settings())
    with kafka.reachable():
        for run_id in Nights(Objects(kafka.settings)).unsent():
            archive.announce(kafka, run_id)
        for night in sys.argv[1:]:
            run_night(kafka, date.fromisoformat(night))


if __name__ == "__main__":
    main()
