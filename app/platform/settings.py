"""Everything an operator can set, as LESIONWISE_* environment variables."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveFloat, PositiveInt, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

BaseUrl = Annotated[str, Field(pattern="^https?://"), AfterValidator(lambda url: url.rstrip("/"))]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="LESIONWISE_", env_ignore_empty=True, frozen=True)

    data_dir: Path = Field(Path("data"), description="Holds the database and images unless set below.")
    database_url: str | None = Field(None, repr=False, description="postgresql://... instead of SQLite.")
    image_store_url: str | None = Field(None, description="s3://bucket/prefix instead of a folder.")
    public_url: BaseUrl | None = Field(None, description="Where users reach the server, for links.")
    bundle_dir: Path | None = Field(None, description="A model bundle instead of the shipped one.")
    idle_minutes: PositiveFloat = Field(30, description="A login ends after this long without use.")
    login_hours: PositiveFloat = Field(12, description="A login ends after this long whatever its use.")
    claim_minutes: PositiveFloat = Field(30, description="A reviewer's claim lapses after this long.")
    inference_workers: PositiveInt = Field(2, description="Uploads assessed at the same time.")
    inference_capacity: PositiveInt = Field(128, description="Uploads running or waiting; more get a 503.")
    upload_megabytes: int = Field(512, ge=64, description="Bytes of uploads in flight; more get a 503.")
    metrics_token: SecretStr | None = Field(None, min_length=16, description="Opens /metrics and no more.")
    run_jobs: bool = Field(True, description="False leaves background work to the other servers.")
    drain_seconds: NonNegativeInt = Field(0, description="Keep serving this long after being told to stop.")

    @property
    def database(self) -> Path | str:
        return self.database_url or self.data_dir / "lesionwise.db"

    @property
    def image_store(self) -> Path | str:
        return self.image_store_url or self.data_dir / "images"
