"""Requests to one HTTP service: retried when that is safe, bounded in time, and with its token kept to that service."""

import json as jsonlib
import re
import ssl
import time
from collections.abc import Callable, Container, Mapping
from email.utils import parsedate_to_datetime
from ipaddress import ip_address
from typing import Any, Final, Self

import httpx

from aftershock.model.errors import AftershockError
from aftershock.model.version import __version__
from aftershock.support.clock import until
from aftershock.support.environment import seconds

_ATTEMPTS: Final = 5
_FIRST_PAUSE: Final = 0.25
_GRACE: Final = 1.0
_MOST_REDIRECTS: Final = 3
_UNSTATED_LIMIT_PAUSE: Final = 60.0
_BAD_TLS: Final = re.compile(r"\[SSL: (?!UNEXPECTED_EOF)")
_NEVER_SENT: Final = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)


class WebError(AftershockError):
    """A request that failed for good. The message gives the cause; the caller knows the fix."""

    def __init__(self, message: str, status: int | None = None, *, limited: bool = False, body: Any = None) -> None:
        super().__init__(message)
        self.status = status
        """None if there was no usable answer."""
        self.limited = limited
        """Whether a rate limit refused it."""
        self.body = body
        """The answer, if it was JSON."""
        self.was_sent = True
        """False if no attempt got as far as a connection."""
        self.is_outage = limited or (status or 0) >= 500
        """Whether the service is down or busy. Otherwise the request, or a setting, is at fault."""

    @property
    def is_passing(self) -> bool:
        """Whether the same request may work later."""
        return self.limited or self.status is None or self.status >= 500


class Client:
    """`timeout` bounds one attempt. `patience` bounds the time that one request loses to failures and pauses."""

    def __init__(
        self,
        name: str,
        url: str,
        token: str | None,
        *,
        headers: Mapping[str, str] | None = None,
        timeout: float | None = None,
        patience: float | None = None,
        ca_file: str | None = None,
    ) -> None:
        self.name = name
        self.url = _address(name, url)
        self._token = (token or "").strip()
        if not all("!" <= letter <= "~" for letter in self._token):
            raise WebError(f"The token for {name} has a space or a character that no token has.", 401)
        self._timeout = seconds("AFTERSHOCK_HTTP_TIMEOUT", 30) if timeout is None else timeout
        self._patience = seconds("AFTERSHOCK_HTTP_PATIENCE", 90, may_be_zero=True) if patience is None else patience
        own = {"User-Agent": f"aftershock/{__version__}", "Accept": "application/json"}
        own |= {"Authorization": f"Bearer {self._token}"} if self._token else {}
        # Loading the system's certificates takes longer than a request on loopback.
        trusted = _trusted(ca_file) if self.url.scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        try:
            self._http = httpx.Client(
                headers=own | dict(headers or {}),
                timeout=self._timeout,
                verify=trusted,
                # HTTP_PROXY would get the token in plain text, and its loopback is not ours.
                trust_env=not is_loopback(self.url.host),
            )
        except (ImportError, ValueError, httpx.InvalidURL) as error:  # its message may quote the proxy's password
            raise AftershockError(
                f"The proxy settings cannot be used to reach {name}. Check HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and "
                "NO_PROXY; a SOCKS proxy needs `pip install 'httpx[socks]'`."
            ) from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def locate(self, path: str) -> httpx.URL:
        """A path below the service's address, or a whole URL on the same host."""
        try:
            url = httpx.URL(path if path.startswith(("http://", "https://")) else str(self.url).rstrip("/") + path)
        except httpx.InvalidURL as error:
            raise WebError(f"{self.name} pointed to an address that is not valid.") from error
        if (url.scheme, url.host, url.port) != (self.url.scheme, self.url.host, self.url.port):
            raise WebError(f"{self.name} pointed to another host, {self._redacted(url.host)}, which is not asked.")
        return url

    def json(self, method: str, path: str, **options: Any) -> Any:
        """Like `send`, for an answer that must be JSON."""
        return self.parsed(self.send(method, path, **options))

    def parsed(self, response: httpx.Response) -> Any:
        try:
            return response.json()
        except ValueError as error:
            raise WebError(f"{self.name} answered {_named(response.request)} with something else than JSON.") from error

    def send(
        self,
        method: str,
        path: str,
        *,
        params: Mapping[str, str | int] | None = None,
        json: object = None,
        content: bytes | None = None,
        headers: Mapping[str, str] | None = None,
        accept: Container[int] = (),
        repeatable: bool = False,
        before_retry: Callable[[], None] | None = None,
    ) -> httpx.Response:
        """The answer, if its status is 2xx or in `accept`.

        A POST that may have taken effect is sent again only if it is `repeatable`, or if there is a `before_retry`,
        which looks at what has happened meanwhile and raises to stop.
        """
        if json is not None:
            content, headers = jsonlib.dumps(json).encode(), {"Content-Type": "application/json", **(headers or {})}
        url = self.locate(path).copy_merge_params(params) if params else self.locate(path)
        request = self._http.build_request(method, url, content=content, headers=headers)
        repeatable = repeatable or method != "POST" or before_retry is not None
        deadline = time.monotonic() + self._patience
        attempt, was_sent = 0, False
        while True:
            pause = _FIRST_PAUSE * 2**attempt
            attempt += 1
            try:
                response = self._followed(request)
            except httpx.HTTPError as error:
                failure = WebError(f"{self.name} did not answer {_named(request)}: {self._why(error)}.")
                failure.was_sent = was_sent = was_sent or not isinstance(error, _NEVER_SENT)
                failure.is_outage = not _BAD_TLS.search(str(error))
                may_pass = (repeatable or isinstance(error, _NEVER_SENT)) and "CERTIFICATE" not in str(error)
            else:
                if response.is_success or response.status_code in accept:
                    return response
                failure, asked, was_sent = self._refusal(response), _pause_asked(response), True
                may_pass = failure.limited or (repeatable and response.is_server_error)
                pause = max(pause, asked or 0)
            if not may_pass or attempt == _ATTEMPTS or time.monotonic() + pause > deadline:
                raise failure
            time.sleep(pause)
            if before_retry:
                before_retry()

    def _followed(self, request: httpx.Request) -> httpx.Response:
        response = self._once(request)
        for _ in range(_MOST_REDIRECTS):
            following = response.next_request
            if following is None or following.method != request.method:  # a write must not turn into a read
                break
            self.locate(str(following.url))
            response = self._once(following)
        return response

    def _once(self, request: httpx.Request) -> httpx.Response:
        """The library's time-out is for each read, so an answer that trickles in would never end."""
        deadline = time.monotonic() + self._timeout
        try:
            # A little later than the library, which can tell whether the request was sent.
            return until(deadline + _GRACE, lambda: self._whole(request, deadline))
        except TimeoutError:
            raise httpx.ReadTimeout("too slow", request=request) from None

    def _whole(self, request: httpx.Request, deadline: float) -> httpx.Response:
        streamed = self._http.send(request, stream=True)
        try:
            chunks = []
            for chunk in streamed.iter_raw():
                chunks.append(chunk)
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout("too slow", request=request)
        finally:
            streamed.close()
        whole = httpx.Response(
            streamed.status_code, headers=streamed.headers, content=b"".join(chunks), request=request
        )
        whole.next_request = streamed.next_request
        return whole

    def _refusal(self, response: httpx.Response) -> WebError:
        try:
            body = response.json()
        except ValueError:
            body = None
        said = _said(body) or (response.text if "html" not in response.headers.get("content-type", "") else "")
        said = " ".join(self._redacted(said).split())[:200].rstrip(".") or response.reason_phrase
        status = response.status_code
        limited = status == 429 or (status == 403 and _pause_asked(response) is not None)
        message = f"{self.name} answered {_named(response.request)} with {status} ({said})."
        return WebError(message, status, limited=limited, body=body)

    def _why(self, error: httpx.HTTPError) -> str:
        if isinstance(error, httpx.TimeoutException):
            return f"timed out after {self._timeout:g} s"
        return self._redacted(str(error) or type(error).__name__).rstrip(".")

    def _redacted(self, text: str) -> str:
        return text.replace(self._token, "[token]") if self._token else text


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _address(name: str, text: str) -> httpx.URL:
    try:
        url = httpx.URL(text.strip())
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise AftershockError(f"The address of {name} is not valid. Give one that starts with https://.")
    return url.copy_with(username=None, password=None) if url.userinfo else url


def _trusted(ca_file: str | None) -> ssl.SSLContext:
    context, source = ssl.create_default_context(), "SSL_CERT_FILE"
    try:
        if not context.get_ca_certs():  # some builds of Python have no certificates of the system's
            context = httpx.create_ssl_context()
        if ca_file:
            source = repr(ca_file)
            context.load_verify_locations(ca_file)
    except OSError as error:
        raise AftershockError(f"Cannot read certificates from {source}. Name a PEM file.") from error
    return context


def _named(request: httpx.Request) -> str:
    return f"{request.method} {request.url.raw_path.decode().partition('?')[0]}"


def _said(body: Any) -> str:
    """The message in an error's body, wherever the service puts it."""
    if isinstance(body, list):
        return "; ".join(filter(None, map(_said, body)))
    if isinstance(body, dict):
        keys = ("message", "error_description", "detail", "error", "errors")
        return ": ".join(filter(None, (_said(body.get(key)) for key in keys)))
    return body if isinstance(body, str) else ""


def _pause_asked(response: httpx.Response) -> float | None:
    headers = response.headers
    try:
        if after := headers.get("retry-after", "").strip():
            return float(after) if after[0].isdigit() else parsedate_to_datetime(after).timestamp() - time.time()
        for prefix in ("x-ratelimit", "ratelimit"):
            if headers.get(f"{prefix}-remaining") == "0":
                return float(headers.get(f"{prefix}-reset", "")) - time.time()
    except ValueError:
        return None
    # GitHub's secondary limit may name no time, and then asks for a minute.
    return _UNSTATED_LIMIT_PAUSE if "secondary rate limit" in response.text.lower() else None
