"""Whole writes from Spark, for any store."""

import hashlib
import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession


def check_writes(spark: "SparkSession", root: str, **options: str) -> None:
    """Writes, replaces and fails to replace a file and a folder in the empty folder `root`."""

    def save(rows: "DataFrame", name: str, mode: str, *keys: str, **more: str) -> None:
        writer = rows.write.format("trawl").mode(mode).options(**options, **more)
        writer.option("outputFormat", "text").partitionBy(*keys).save(f"{root}/{name}")

    def found() -> list[tuple[str, bytes]]:
        """Every file, hidden ones too, by its name up to any `part-`."""
        files = spark.read.format("trawl").options(**options, includeHidden=True).load(root)
        rows = files.select("path", "content").collect()
        named = ((row.path.removeprefix(f"{root}/"), bytes(row.content)) for row in rows)
        return sorted((re.sub("part-.*", "", name), content) for name, content in named)

    def keyed(text: str, *keys: int) -> "DataFrame":
        return spark.range(1).selectExpr(f"'{text}' as value", f"explode(array{keys}) as key")

    save(keyed("old", 1, 2), "parts", "error", "key")
    save(keyed("gone", 2, 3), "parts", "append", "key")
    save(keyed("new", 3, 4), "parts", "overwrite", "key", partitionOverwriteMode="dynamic")
    parts = [(1, b"old\n"), (2, b"gone\n"), (2, b"old\n"), (3, b"new\n"), (4, b"new\n")]
    files = found()
    assert files == [("parts/_SUCCESS", b""), *((f"parts/key={k}/", v) for k, v in parts)], files
    save(keyed("last", 4, 5), "parts", "overwrite", "key")

    # The second piece is a multipart upload, and the others are smaller than a part may be.
    repeats = [1, 300_000, 2]
    line = f"repeat(md5(string(id)), array{tuple(repeats)}[id])"
    save(spark.range(1).selectExpr("'old'"), "one.txt", "error")
    save(spark.range(0, 3, 1, 3).selectExpr(line), "one.txt", "overwrite")
    text = "".join(hashlib.md5(b"%d" % n).hexdigest() * k + "\n" for n, k in enumerate(repeats))

    for name in ["one.txt", "parts"]:
        try:
            save(spark.range(0, 2, 1, 2).selectExpr("if(id = 0, 'a', null)"), name, "overwrite")
        except Exception as error:
            assert "holds a null" in str(error), error
        else:
            raise AssertionError("a null was written as text")
    one, *files = found()
    last = [(f"parts/key={key}/", b"last\n") for key in (4, 5)]
    assert files == [("parts/_SUCCESS", b""), *last], [name for name, _ in files]
    assert one == ("one.txt", text.encode()), (one[0], len(one[1]))
