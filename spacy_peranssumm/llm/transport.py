"""HTTP to an OpenAI-compatible server: which faults to wait out, and which to stop for."""

import os
import random
import re
import threading
import time
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlsplit

import openai

from ..errors import SetupError, ThreadError
from ..models.endpoints import check_url, open_client, read_key
from .settings import ChatSettings

_HOSTS_THAT_NEED_A_KEY = ("api.openai.com", "openrouter.ai")
_FIRST_BACKOFF = 0.25
_LONGEST_RETRY_AFTER = 900.0
_NO_CREDIT = re.compile(r"insufficient_quota|insufficient credit", re.IGNORECASE)
_WRONG_KEY = re.compile(r"(invalid|incorrect).api.key|api key (is )?not valid", re.IGNORECASE)
_WRONG_MODEL = re.compile(
    r"model_not_found|(invalid|unknown|not a valid) model|model.{0,80}(not found|not exist)",
    re.IGNORECASE,
)
OVERFLOW = re.compile(
    r"context.{0,20}(length|size|window)|too long|too many tokens|range of input length",
    re.IGNORECASE,
)


class Rejected(ThreadError):
    """The server will not take this request as it is."""

    def __init__(self, status: int, detail: str) -> None:
        super().__init__(f"the server rejected the request ({status}: {detail})")
        self.status, self.detail = status, detail


class _Fault(Exception):
    def __init__(self, detail: str, status: int = 0, retry_after: float | None = None) -> None:
        super().__init__(f"{status}: {detail}" if status else detail)
        self.detail, self.status, self.retry_after = detail, status, retry_after


class _Unreachable(_Fault):
    pass


class Transport:
    def __init__(self, settings: ChatSettings, base_url: str) -> None:
        check_url(base_url)
        self.base_url = base_url.rstrip("/")
        self._settings = settings
        self._key = read_key(settings.api_key_env)
        if not self._key and urlsplit(base_url).hostname in _HOSTS_THAT_NEED_A_KEY:
            raise SetupError(f"{self.base_url} needs a key; set {settings.api_key_env}.")
        self._lock = threading.Lock()
        self._client_by_process: dict[int, openai.OpenAI] = {}
        self._has_answered = False

    def post(self, body: dict[str, Any]) -> dict[str, Any]:
        """A completion with at least one choice."""
        faults = rate_limits = 0
        gone_since = None
        while True:
            try:
                return self._post_once(body)
            except _Unreachable as fault:
                gone_since = gone_since or time.monotonic()
                self._stop_unless_restarting(fault, time.monotonic() - gone_since)
                time.sleep(0.5)
            except _Fault as fault:
                gone_since = None
                self._stop_unless_passing(fault)
                if fault.status == 429:
                    rate_limits += 1
                else:
                    faults += 1
                if faults > self._settings.retries or rate_limits > 4 * self._settings.retries:
                    raise ThreadError(
                        f"the server failed {faults + rate_limits} times, last with {fault}"
                    ) from None
                backoff = min(_FIRST_BACKOFF * 2 ** (faults + rate_limits - 1), 8.0)
                time.sleep(fault.retry_after or backoff * random.uniform(0.5, 1.0))

    def get(self, url: str) -> Any:
        """None if the server has no such page."""
        try:
            return self._client().get(url, cast_to=object)
        except (openai.APIError, ValueError):
            return None

    def safe(self, said: object) -> str:
        """What a server said, fit for a message: some of them echo the key."""
        text = str(said).replace(self._key, "[key]") if self._key else str(said)
        text = re.sub(r"\bsk-[\w*.-]{6,}", "[key]", text)
        return " ".join("".join(c if c.isprintable() else " " for c in text[:400]).split())

    def _client(self) -> openai.OpenAI:
        with self._lock:
            if os.getpid() not in self._client_by_process:
                self._client_by_process[os.getpid()] = open_client(
                    self.base_url, self._key, timeout=self._settings.timeout, retries=0
                )
            return self._client_by_process[os.getpid()]

    def _post_once(self, body: dict[str, Any]) -> dict[str, Any]:
        try:
            data: Any = self._client().post("/chat/completions", body=body, cast_to=object)
        except openai.APIStatusError as error:
            wait = _retry_after(error.response.headers.get("retry-after"))
            raise _Fault(self._describe(error.body), error.status_code, wait) from None
        except openai.APIConnectionError as error:
            cause = type(error.__cause__).__name__
            if cause in ("ConnectError", "ConnectTimeout"):
                raise _Unreachable(self.safe(error.__cause__)) from None
            raise _Fault("a timeout" if "Timeout" in cause else "a dropped connection") from None
        except ValueError:
            raise _Fault("a body that is not JSON") from None
        if not isinstance(data, dict):
            # A web page where a completion should be means a wrong URL, or a passing proxy.
            raise _Fault("a body that is not JSON", 404 if "<html" in str(data).lower() else 0)
        choices = data.get("choices")
        choice = choices[0] if isinstance(choices, list) and choices else None
        if not isinstance(choice, dict):
            choice = {"error": "a body without a completion"}
        if problem := data.get("error") or choice.get("error"):
            code = str(problem.get("code")) if isinstance(problem, dict) else ""
            raise _Fault(self._describe(problem), int(code) if code.isdecimal() else 0)
        if not isinstance(choice.get("message"), dict) or choice.get("finish_reason") == "error":
            raise _Fault("a broken completion")
        self._has_answered = True
        return data

    def _describe(self, error: object) -> str:
        if isinstance(error, dict) and error.get("message"):
            names = [error[key] for key in ("param", "code") if isinstance(error.get(key), str)]
            error = " ".join([str(error["message"]), *(f"[{name}]" for name in names)])
        return self.safe(error or "no details")

    def _stop_unless_restarting(self, fault: _Fault, gone_for: float) -> None:
        if not self._has_answered:
            raise SetupError(
                f"{self.base_url} cannot be reached ({fault}); "
                "check the URL and that the server runs."
            ) from None
        if gone_for > self._settings.patience:
            raise SetupError(
                f"{self.base_url} has been gone for {gone_for:.0f} s; start it and run again."
            ) from None

    def _stop_unless_passing(self, fault: _Fault) -> None:
        status, detail, is_first = fault.status, fault.detail, not self._has_answered
        remedy = None
        if status == 401 or (is_first and (status == 403 or _WRONG_KEY.search(detail))):
            remedy = f"check the key in {self._settings.api_key_env}"
        elif status == 402 or _NO_CREDIT.search(detail):
            remedy = "add credit and run again"
        elif is_first and (status in (404, 405) or _WRONG_MODEL.search(detail)):
            remedy = f"check the model name '{self._settings.name}' and the URL, often ending /v1"
        elif (fault.retry_after or 0) > _LONGEST_RETRY_AFTER:
            remedy = f"run again in {fault.retry_after:.0f} s, as it asks"
        if remedy:
            raise SetupError(f"{self.base_url} answered {fault}; {remedy}.") from None
        is_refusal = 400 <= status < 500 and status not in (404, 408, 409, 425, 429)
        if is_refusal or status == 501 or (status != 429 and OVERFLOW.search(detail)):
            raise Rejected(status, detail) from None


def _retry_after(header: str | None) -> float | None:
    if header is None:
        return None
    if re.fullmatch(r"\d+(\.\d+)?", header):
        return float(header)
    try:
        return max(0.0, parsedate_to_datetime(header).timestamp() - time.time())
    except ValueError:
        return None
