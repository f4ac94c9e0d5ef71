"""Read millions of small files, and fields of HTML pages, with Spark or without it."""

from spark_trawl._bundled import jar_path
from spark_trawl._options import Fields
from spark_trawl._scan import Scan, scan
from spark_trawl._spark import extract, read, save_as_single_text_file, whole_text_files

__all__ = [
    "Fields",
    "Scan",
    "extract",
    "jar_path",
    "read",
    "save_as_single_text_file",
    "scan",
    "whole_text_files",
]
