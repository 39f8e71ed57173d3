"""Connecting to an S3 bucket, with no request to any address that the admin did not choose."""

from datetime import timedelta
from typing import TYPE_CHECKING

from obstore.exceptions import BaseError
from obstore.store import S3Store
from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from app.platform.errors import Invalid

if TYPE_CHECKING:
    from obstore.store import ClientConfig

LONGEST_TRANSFER = timedelta(minutes=10)  # the largest photo at under 1 Mbit/s


class BucketAccess(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="AWS_", env_ignore_empty=True)

    access_key_id: str | None = None
    secret_access_key: SecretStr | None = None
    # obstore reads these two itself only if it is given no client options.
    allow_http: bool = False
    proxy_url: str | None = None
    instance_credentials: bool = Field(False, validation_alias="LESIONWISE_S3_INSTANCE_CREDENTIALS")


def open_bucket(url: str, *, silence: timedelta) -> S3Store:
    """obstore reads the endpoint, region and the rest from the usual AWS_* variables.

    A request fails when the bucket has been silent for `silence`, and that counts the time spent sending.
    """
    if not url.startswith("s3://"):
        raise Invalid("The image store's address must look like s3://bucket/prefix.")
    access = BucketAccess()
    # Given no keys, obstore would ask the cloud's instance metadata service for some.
    if not (access.access_key_id and access.secret_access_key) and not access.instance_credentials:
        raise Invalid(
            "An S3 image store needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. To use the machine's "
            "own role instead, set LESIONWISE_S3_INSTANCE_CREDENTIALS=true."
        )
    options: ClientConfig = {
        "timeout": LONGEST_TRANSFER,
        "read_timeout": silence,
        "allow_http": access.allow_http,
    }
    if access.proxy_url:
        options["proxy_url"] = access.proxy_url
    try:
        return S3Store.from_url(
            url,
            config={
                "access_key_id": access.access_key_id,
                "secret_access_key": access.secret_access_key.get_secret_value(),
            }
            if access.access_key_id and access.secret_access_key
            else {},
            client_options=options,
            # The default retries for three minutes, with a clinician waiting.
            retry_config={"max_retries": 3, "retry_timeout": timedelta(seconds=10)},
        )
    except (BaseError, ValueError) as error:
        raise Invalid(f"The S3 settings cannot be used: {str(error).splitlines()[0]}") from None
