import bz2
import gzip
import lzma
import sqlite3
from contextlib import closing
from functools import partial
from zipfile import ZipFile

import pyarrow as pa
import pytest
from support.files import CLEAN, FRAME, assert_clean, design

from naismith import InputError


@pytest.mark.parametrize(
    ("suffix", "compress"),
    [
        ("gz", gzip.compress),
        ("bz2", bz2.compress),
        ("xz", lzma.compress),
        ("zst", partial(pa.compress, codec="zstd", asbytes=True)),
    ],
)
def test_a_compressed_file_is_read_unless_it_is_cut_short(tmp_path, suffix, compress):
    for name, content in (("a.csv", CLEAN.encode()), ("a.parquet", FRAME.to_parquet())):
        (path := tmp_path / f"{name}.{suffix}").write_bytes(compress(content))
        assert_clean(design(path))
        path.write_bytes(compress(content)[:-12])
        with pytest.raises(InputError, match="cannot be decompressed"):
            design(path)


def test_a_zip_archive_holds_one_file(tmp_path):
    with ZipFile(path := tmp_path / "a.zip", "w") as archive:
        archive.writestr("data/a.csv", CLEAN)
        archive.writestr("__MACOSX/data/._a.csv", "")
    assert_clean(design(path))
    with ZipFile(path, "a") as archive:
        archive.writestr("b.csv", CLEAN)
    with pytest.raises(InputError, match=r"2 files \('data/a.csv' and 'b.csv'\)"):
        design(path)


def test_another_binary_format_is_refused_by_name(tmp_path):
    with closing(sqlite3.connect(tmp_path / "a.db")) as database:
        FRAME.to_sql("sales", database)
    FRAME.to_pickle(tmp_path / "a.pkl")
    FRAME.to_excel(tmp_path / "a.xlsx")
    (tmp_path / "a.xlsx").rename(tmp_path / "a.csv")
    (tmp_path / "a.fst").write_bytes(bytes(range(256)))
    kinds = {"db": "SQLite", "pkl": "pickle", "csv": "like a .xlsx", "fst": "binary .fst file"}
    for suffix, kind in kinds.items():
        with pytest.raises(InputError, match=kind):
            design(tmp_path / f"a.{suffix}")
