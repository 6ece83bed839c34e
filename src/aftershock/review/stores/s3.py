"""Artifacts in an S3-compatible bucket, which the standard AWS variables describe."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any, Final
from urllib.parse import urlsplit

from obstore.exceptions import BaseError, PermissionDeniedError, UnauthenticatedError
from obstore.store import S3Store

from aftershock.model.answers.memory import MemoryUnavailable
from aftershock.review.stores import settings
from aftershock.support.environment import is_on, setting
from aftershock.support.web import is_loopback

_URL: Final = re.compile(r"s3://([\w.-]+)((?:/[\w.=+-]+)*)/*", re.ASCII | re.IGNORECASE)
_CREDENTIALS: Final = (
    ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"),
    ("AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_ROLE_ARN"),
    ("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",),
    ("AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"),
)
"""With none of these sets the library would ask the machine's metadata service, which nobody told us to."""
_SETTINGS: Final = {
    "endpoint": ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"),
    "access_key_id": ("AWS_ACCESS_KEY_ID",),
    "secret_access_key": ("AWS_SECRET_ACCESS_KEY",),
}
_CAUSE: Final = re.compile(
    r"<Code>(\w{1,40})</Code>|status code: (\d{3})|(Connection refused|timed out|TimedOut|dns error)"
)


class S3Bucket:
    def __init__(self, url: str, folder: str) -> None:
        if not (named := _URL.fullmatch(url)):
            raise MemoryUnavailable("AFTERSHOCK_ARTIFACT_URL names no bucket. Write it as s3://BUCKET/PREFIX.")
        if not any(all(map(setting, variables)) for variables in _CREDENTIALS):
            raise MemoryUnavailable("The bucket needs a key. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.")
        self._name = named[1]
        config: Any = {key: value for key, names in _SETTINGS.items() if (value := setting(*names))}
        wait = timedelta(seconds=settings.timeout())
        with self._translated():
            self._store = S3Store(
                self._name,
                prefix=f"{named[2]}/{folder}".lstrip("/"),
                config=config,
                client_options={"timeout": wait, "allow_http": _allows_http(config.get("endpoint", ""))},
                # R2 answers 429 to a second write of one key within a second.
                retry_config={
                    "max_retries": 3,
                    "retry_timeout": wait,
                    "backoff": {"init_backoff": wait / 20, "max_backoff": wait / 5, "base": 2},
                },
            )

    def put(self, name: str, content: bytes) -> None:
        with self._translated():
            self._store.put(name, content, use_multipart=False)  # parts that are abandoned stay, and are paid for

    def get(self, name: str) -> bytes | None:
        with self._translated(), suppress(FileNotFoundError):
            return bytes(self._store.get(name).bytes())
        return None

    def delete(self, name: str) -> None:
        with self._translated(), suppress(FileNotFoundError):
            self._store.delete(name)

    @contextmanager
    def _translated(self) -> Iterator[None]:
        """The library's message is never shown, since a service may repeat the signed request in it."""
        try:
            yield
        except (PermissionDeniedError, UnauthenticatedError) as error:
            raise MemoryUnavailable(
                f"The bucket {self._name!r} refused the key. Check AWS_ACCESS_KEY_ID, its secret and its rights."
            ) from error
        except (BaseError, OSError, ValueError) as error:
            causes = ["".join(groups) for groups in _CAUSE.findall(str(error))]
            raise MemoryUnavailable(
                f"The bucket {self._name!r} cannot be used ({causes[-1] if causes else 'the request failed'}). "
                "Check AFTERSHOCK_ARTIFACT_URL, AWS_ENDPOINT_URL and AWS_REGION, or try again later."
            ) from error


def _allows_http(endpoint: str) -> bool:
    if not endpoint:
        return False
    if not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w./-]*)?", endpoint, re.ASCII):  # the library would panic
        raise MemoryUnavailable("AWS_ENDPOINT_URL is no address. Write it as https://HOST.")
    address = urlsplit(endpoint)
    if address.scheme == "http" and not is_loopback(address.hostname or "") and not is_on("AWS_ALLOW_HTTP"):
        raise MemoryUnavailable("AWS_ENDPOINT_URL is not encrypted. Use https://, or set AWS_ALLOW_HTTP=true.")
    return address.scheme == "http"
