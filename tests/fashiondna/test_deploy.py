"""The files in infra/deploy. Each linter runs where it is installed."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import httpx
import pytest
import yaml

from fashiondna.services import SERVICES
from infra.settings import ENV_PREFIX, Settings

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "infra" / "deploy"


def read(name):
    return yaml.safe_load((DEPLOY / name).read_text())


def all_text(*patterns):
    return "".join(path.read_text() for pattern in patterns for path in ROOT.glob(pattern) if path.is_file())


@pytest.mark.parametrize(
    "command",
    [
        "promtool check config prometheus.yaml",
        "promtool test rules alerts.test.yaml",
        "docker-compose --profile gpu config --quiet",
        "helm lint --strict chart",
        "hadolint Dockerfile",
    ],
)
def test_each_file_passes_its_own_linter(command):
    if not shutil.which(tool := command.split()[0]):
        pytest.skip(f"needs {tool}")
    environment = os.environ | {"FASHIONDNA_API_KEY": "key"}
    result = subprocess.run(command.split(), cwd=DEPLOY, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_dashboards_queries_are_valid_promql(tmp_path):
    if not shutil.which("promtool"):
        pytest.skip("needs promtool")
    queries = [target["expr"] for panel in read("dashboard.json")["panels"] for target in panel["targets"]]
    rules = [
        {"record": f"panel_{n}", "expr": each.replace("$__rate_interval", "5m")}
        for n, each in enumerate(queries)
    ]
    (tmp_path / "rules.yaml").write_text(yaml.dump({"groups": [{"name": "dashboard", "rules": rules}]}))
    result = subprocess.run(
        ["promtool", "check", "rules", tmp_path / "rules.yaml"], capture_output=True, text=True
    )
    assert f"SUCCESS: {len(queries)} rules found" in result.stdout, result.stderr


def test_every_service_is_deployed_and_scraped():
    commands = [each["command"] for each in read("compose.yaml")["services"].values() if "build" in each]
    (scraped,) = read("prometheus.yaml")["scrape_configs"][0]["dns_sd_configs"]
    assert {name for _, name in commands} == set(read("chart/values.yaml")["services"]) == set(SERVICES)
    assert set(SERVICES) <= set(scraped["names"])


def test_the_settings_that_are_named_exist():
    known = {name.upper() for name in Settings.model_fields}
    named = set(re.findall(rf"{ENV_PREFIX}(\w+)", all_text("infra/deploy/**/*", "docs/*.md", "README.md")))
    assert (named | set(read("chart/values.yaml")["settings"])) - known == set()


def test_every_alert_is_in_the_runbook():
    alerts = [rule["alert"] for rule in read("alerts.yaml")["groups"][0]["rules"]]
    assert [alert for alert in alerts if alert not in all_text("docs/runbook.md")] == []


def test_every_metric_that_is_named_is_served(system, web, photos):
    system.publish(*({"article_id": f"metric-{photo.stem}", "images": [str(photo)]} for photo in photos[:20]))
    web.get("articles")
    addresses = [each["metrics"] for each in system.settle()["services"] if each["metrics"]]
    served = "".join(httpx.get(address, verify=False).text for address in addresses)
    named = set(re.findall(r"fashiondna_[a-z_]+", all_text("infra/deploy/**/*", "docs/running.md")))
    assert len(named) > 8
    assert [name for name in named if not re.search(rf"^(# TYPE )?{name}\b", served, re.MULTILINE)] == []
