"""An indexer with a planted fault, which the run must catch: it commits a batch before writing it."""

from consumers.indexer.stage import Indexer
from infra.kafka.records import Output, Record
from infra.logs import configure_logs
from infra.parts import Part
from infra.service import Service
from infra.settings import load_settings
from infra.signals import stop_on_signals


class HastyIndexer(Indexer):
    _unwritten: tuple[Record, ...] = ()

    def process(self, batch: list[Record]) -> list[Output]:
        if not batch:
            return super().process([])
        earlier, self._unwritten = self._unwritten, tuple(batch)
        return super().process(list(earlier))

    def committed(self) -> None:
        super().committed()
        print(len(self._unwritten), flush=True)


if __name__ == "__main__":
    configure_logs()
    parts = {"indexer": Part("benchmarks.faults.planted:HastyIndexer", per_version=True)}
    Service(load_settings(), "indexer", parts).run(stop_on_signals())
