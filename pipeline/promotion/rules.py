"""What each request does to the switch, as pure functions."""

from collections.abc import Sequence

from infra.errors import FashionDNAError
from schemas.records import ModelRequest, ModelSwitch


def apply(switch: ModelSwitch, request: ModelRequest) -> ModelSwitch:
    """Raises FashionDNAError for a request that the present state rules out."""
    version = request.version
    if request.action == "retire":
        return _retire(switch, version)
    if version in switch.retiring:
        raise FashionDNAError(f"{version} is still being retired; try again in a minute")
    changes: dict[str, object] = {"running": list(dict.fromkeys([*switch.running, version]))}
    if request.action == "promote":
        # Promoting the live version calls off any other promotion.
        changes["promoting"] = None if version == switch.live else version
    return switch.model_copy(update=changes)


def _retire(switch: ModelSwitch, version: str) -> ModelSwitch:
    if version == switch.live:
        raise FashionDNAError(f"{version} is live: promote another version first")
    if version not in switch.running:
        raise FashionDNAError(f"{version} is not running")
    changes = {
        "running": [other for other in switch.running if other != version],
        "retiring": [*switch.retiring, version],
        "promoting": None if switch.promoting == version else switch.promoting,
    }
    return switch.model_copy(update=changes)


def go_live(switch: ModelSwitch) -> ModelSwitch:
    return switch.model_copy(update={"live": switch.promoting, "previous": switch.live, "promoting": None})


def state_of(switch: ModelSwitch, version: str) -> str:
    states: dict[str, Sequence[str | None]] = {
        "live": [switch.live],
        "promoting": [switch.promoting],
        "running": switch.running,
        "retiring": switch.retiring,
    }
    return next((state for state, versions in states.items() if version in versions), "stored")


def rollback_target(switch: ModelSwitch) -> str:
    """During a promotion, to roll back is to stay."""
    target = switch.live if switch.promoting else switch.previous
    if target is None:
        raise FashionDNAError(f"there is nothing to roll back to: no version was live before {switch.live}")
    return target
