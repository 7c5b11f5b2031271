"""The state of the whole system, as one document."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

from fashiondna.services import SERVICES
from infra.embedded.children import SERVERS, problems
from infra.embedded.ports import LOOPBACK
from infra.embedded.state import ChildState, running_state, web_address
from infra.errors import UnavailableError, without_credentials
from infra.kafka import groups
from infra.kafka.cluster import Kafka
from infra.kafka.switch import read_switch
from infra.stores.index import Index

SERVICE_OF = {part: service for service, parts in SERVICES.items() for part in parts}


def system_status(kafka: Kafka) -> dict[str, Any]:
    """What cannot be found out is None, with the cause under `problems`."""
    settings = kafka.settings
    state = running_state(settings)
    children = state.children if state else {}
    trouble: list[str] = []
    live = articles = None
    lags: dict[str, int] = dict.fromkeys(SERVERS, 0)
    try:
        with kafka.reachable():
            switch = read_switch(kafka)
            live = switch.live
            lags |= dict.fromkeys(SERVICES, 0)
            followed = groups.all_groups(switch.running)
            with ThreadPoolExecutor(len(followed)) as pool:
                for group, lag in zip(
                    followed, pool.map(lambda each: groups.lag(kafka, each), followed), strict=True
                ):
                    service = SERVICE_OF.get(group.service, group.service)
                    lags[service] = lags.get(service, 0) + lag
        articles = Index(settings, live).count()
    except UnavailableError as error:
        trouble.append(str(error))
    names = [*(name for name in SERVERS if name in children), *SERVICES]
    with ThreadPoolExecutor(len(names)) as pool:  # each frozen one takes a time-out
        services = list(pool.map(_service, names, map(children.get, names), map(lags.get, names)))
    return {
        "kafka": kafka.address,
        "milvus": without_credentials(settings.milvus or (state.milvus if state else "")),
        "lake": without_credentials(settings.lake_location),
        "web": without_credentials(web_address(settings) or "") or None,
        "live_model": live,
        "articles": articles,
        "services": services,
        "problems": trouble,
    }


def _service(name: str, child: ChildState | None, lag: int | None) -> dict[str, Any]:
    """A service that runs on another machine shows only its lag."""
    return {
        "name": name,
        "pid": child.process.pid if child and child.process.find() else None,
        "lag": lag,
        "restarts": child.restarts if child else None,
        "problems": problems(name, child.port) if child else [],
        "metrics": f"http://{LOOPBACK}:{child.port}/metrics" if child and name in SERVICES else None,
    }
