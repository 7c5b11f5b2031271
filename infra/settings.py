"""Every setting, read from `FASHIONDNA_*` environment variables."""

import re
from contextlib import suppress
from datetime import time
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Any, Self

import platformdirs
from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationError, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict, SettingsError

from infra.errors import FashionDNAError
from schemas.events import explain

ENV_PREFIX = "FASHIONDNA_"


def _split_commas(value: Any) -> Any:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


def _absolute_location(location: str) -> str:
    return location.rstrip("/") if "://" in location else str(Path(location).expanduser().resolve())


def _fits_a_header(key: SecretStr) -> SecretStr:
    if not re.fullmatch(r"[!-~]*", key.get_secret_value()):
        raise ValueError("takes only ASCII letters, digits and punctuation")
    return key


Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())]
Location = Annotated[str, AfterValidator(_absolute_location)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=ENV_PREFIX, env_ignore_empty=True, frozen=True)

    home: Folder = platformdirs.user_data_path("fashiondna")
    cache: Folder = platformdirs.user_cache_path("fashiondna")
    maven_mirror: str = "https://repo.maven.apache.org/maven2"

    kafka: str | None = None
    kafka_options: dict[str, str | int | bool] = Field({}, repr=False)  # holds passwords
    topic_prefix: str = Field("fashiondna.", pattern=r"^[A-Za-z0-9._-]*$")
    partitions: int = Field(4, ge=1)
    milvus: str | None = None
    milvus_token: SecretStr = SecretStr("")
    milvus_database: str = "default"
    lake: Location | None = None
    store: Location | None = None

    allowed_photo_hosts: Annotated[list[str], NoDecode, BeforeValidator(_split_commas)] = []
    allowed_photo_folders: Annotated[list[Folder], NoDecode, BeforeValidator(_split_commas)] = []
    requests_per_host: int = Field(24, ge=1)
    photo_timeout: float = Field(20, gt=0)
    withdrawn_photo_days: float = Field(7, ge=0, lt=90)  # the tombstones that name them last 90 days

    engine: str | None = None
    metrics_host: str = "127.0.0.1"
    metrics_port: int = Field(9464, ge=0, le=65535)

    design_nightly: bool = True
    design_at: time = time(2)  # by the machine's clock, unless it names an offset

    web: str | None = None
    web_host: str = "127.0.0.1"
    web_port: int = Field(8128, ge=0, le=65535)
    web_names: Annotated[list[str], NoDecode, BeforeValidator(_split_commas)] = []
    api_key: Annotated[SecretStr, AfterValidator(_fits_a_header)] = SecretStr("")

    @model_validator(mode="after")
    def _is_not_open_to_all(self) -> Self:
        if not self.web_is_local and not self.api_key.get_secret_value():
            raise ValueError(
                f"web_host: {self.web_host} is not loopback, so set an API key in {ENV_PREFIX}API_KEY"
            )
        return self

    @property
    def web_is_local(self) -> bool:
        with suppress(ValueError):
            return ip_address(self.web_host).is_loopback
        return self.web_host == "localhost"

    @property
    def lake_location(self) -> str:
        return self.lake or str(self.home / "lake")

    @property
    def store_location(self) -> str:
        return self.store or str(self.home / "store")

    def folder(self, name: str) -> Path:
        """A folder under the home, which only its owner can enter."""
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.home / name).mkdir(exist_ok=True)
        return self.home / name


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        raise FashionDNAError(f"bad {ENV_PREFIX}* setting: {explain(error)}") from None
    except SettingsError as error:
        raise FashionDNAError(f"bad {ENV_PREFIX}* setting, not valid JSON: {error}") from None
