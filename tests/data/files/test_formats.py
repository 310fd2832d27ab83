import pyreadstat
import pytest
import rdata
from support.files import FRAME, assert_clean, design

from naismith import InputError

FACTORS = FRAME.astype({"région": "category"})
WRITERS = {
    "a.xlsx": lambda path: FRAME.to_excel(path, index=False),
    "a.parquet": lambda path: FRAME.set_index("région").to_parquet(path),
    "a.feather": FRAME.to_feather,
    "a.dta": lambda path: FRAME.to_stata(path, version=118),
    "a.sav": lambda path: pyreadstat.write_sav(FRAME, path),
    "a.zsav": lambda path: pyreadstat.write_sav(FRAME, path, compress=True),
    "a.rds": lambda path: rdata.write_rds(path, FACTORS),
    "a.RData": lambda path: rdata.write_rda(path, {"sales": FRAME[["y"]], "all": FACTORS}),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_reads_alike(tmp_path, name):
    WRITERS[name](tmp_path / name)
    assert_clean(design(tmp_path / name))
    (tmp_path / name).write_bytes(b"damaged" * 50)
    with pytest.raises(InputError, match="cannot be read as"):
        design(tmp_path / name)
