"""Reading on this machine, with no JVM, through the library's C interface."""

import ctypes
import json
from functools import cache
from typing import Any

from spark_trawl import _bundled
from spark_trawl._options import Fields, Paths, as_text, path_list

_StreamStruct = ctypes.c_void_p * 5  # ArrowArrayStream: four callbacks and a pointer


class Scan:
    """Rows for any consumer of Arrow streams. Each consumer reads the files anew, as it asks."""

    def __init__(self, paths: list[str], options: dict[str, str]) -> None:
        self._request = json.dumps({"paths": paths, "options": options}).encode()
        # Opened now, so that a mistake fails where it was made, and kept for the first consumer.
        self._unread = [self._open()]

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        reader = self._unread.pop() if self._unread else self._open()
        return reader.__arrow_c_stream__(requested_schema)

    def _open(self) -> Any:
        # pyarrow makes the capsule: a destructor written with ctypes would run Python code while
        # an exception is in flight, and lose that exception.
        from pyarrow import RecordBatchReader

        stream = _StreamStruct()
        if error := _library().trawl_scan(self._request, stream):
            message = ctypes.string_at(error).decode()
            _library().trawl_free_error(error)
            raise ValueError(message)
        return RecordBatchReader._import_from_c(ctypes.addressof(stream))


def scan(*paths: Paths, fields: Fields | None = None, **options: object) -> Scan:
    """Reads on all cores of this machine: `pyarrow.table(scan("pages", fields={"title": "h1"}))`.

    It takes the paths and the read options of the data source, and raises ValueError on a bad one.
    """
    return Scan(path_list(paths), as_text(fields, options))


@cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL(str(_bundled.find("libtrawl.*")))
    library.trawl_scan.argtypes = [ctypes.c_char_p, ctypes.c_void_p]
    library.trawl_scan.restype = ctypes.c_void_p
    library.trawl_free_error.argtypes = [ctypes.c_void_p]
    library.trawl_free_error.restype = None
    return library
