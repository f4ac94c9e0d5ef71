"""The mock bucket of native/mock, as a child process that serves `gs://data/`."""

import json
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import quote
from urllib.request import ProxyHandler, Request, build_opener

from testkit import ROOT


class Bucket:
    """Use it in a `with` block, which stops the server."""

    def __init__(self) -> None:
        pipe = subprocess.PIPE
        self._server = subprocess.Popen([ROOT / "build" / "trawl-mock"], stdin=pipe, stdout=pipe)
        assert self._server.stdout is not None
        self.endpoint = self._server.stdout.readline().decode().strip()
        self.options = {"endpoint": self.endpoint, "anonymous": "true"}

    def __enter__(self) -> "Bucket":
        return self

    def __exit__(self, *_: object) -> None:
        self._server.communicate()

    def put(self, key: str, body: bytes, content_type: str = "application/octet-stream") -> None:
        self._request("PUT", f"data/{quote(key, safe='')}", body, content_type)

    def get(self, key: str) -> bytes:
        return self._request("GET", f"data/{quote(key, safe='')}")

    def delete(self, key: str) -> None:
        self._request("DELETE", f"data/{quote(key, safe='')}")

    def make_up(self, prefix: str, count: int, bodies: Iterable[Path], shape: str) -> None:
        """Adds keys that hold, in key order, the files `bodies` in turn.

        `shape` is `counters`, `numbers`, `hashes`, `sites` or `deep`.
        """
        files = [str(path) for path in bodies]
        self._control("make-up", prefix=prefix, count=count, bodies=files, shape=shape)

    def set(self, **conditions: float) -> None:
        """Sets `latency_ms`, `list_latency_ms`, `fail_rate` and `cut_rate`; 0 if not given."""
        self._control("conditions", **conditions)

    def keys(self) -> list[str]:
        return list(self._control("keys"))

    def open_uploads(self) -> int:
        return int(self._control("open-uploads"))

    def take_stats(self) -> dict[str, int]:
        """The `lists`, `gets`, `heads`, `writes`, `deletes` and `faults` since the last call."""
        return dict(self._control("take-stats"))

    def _control(self, name: str, **arguments: object) -> Any:
        return json.loads(self._request("POST", f"_mock/{name}", json.dumps(arguments).encode()))

    def _request(self, method: str, path: str, body: bytes = b"", content_type: str = "") -> bytes:
        headers = {"Content-Type": content_type}
        request = Request(f"{self.endpoint}/{path}", body, headers, method=method)
        with build_opener(ProxyHandler({})).open(request) as reply:
            return bytes(reply.read())
