from datetime import date

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.designs import Prepared, holding

from naismith import InputError
from naismith.data.dates import read_dates

SPELLINGS = ["%Y-%m-%d", "%Y/%m/%d", "%d-%b-%y", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%y", "%B %d, %Y"]


@given(
    st.lists(st.dates(date(1970, 1, 1), date(2040, 1, 1)), min_size=1, max_size=4),
    st.sampled_from(SPELLINGS),
)
@settings(derandomize=True, deadline=None, max_examples=100)
def test_dates_are_read_rightly_or_ask_for_their_spelling(dates, spelling):
    text = pd.Series([day.strftime(spelling) for day in dates])
    days = [(day - date(1970, 1, 1)).days for day in dates]
    assert read_dates(text, spelling).tolist() == days
    try:
        assert read_dates(text, None).tolist() == days
    except InputError as error:
        assert "`dates`" in str(error)
        assert spelling in ("%d/%m/%Y", "%m/%d/%y", "%d.%m.%y")


@pytest.mark.parametrize(
    ("values", "keys"),
    [
        (["2024-01-05", "2024-01-15 12:00"], {}),
        (["5/1/2024", "15/1/2024 12:00 PM"], {}),
        (["5/1/24", "15/1/24 12:00"], {"dates": "%d/%m/%y"}),
        (pd.to_datetime(["2024-01-05 00:00", "2024-01-15 12:00"]).tz_localize("Asia/Tokyo"), {}),
    ],
)
def test_a_date_is_a_number_of_days(values, keys):
    assert Prepared("y ~ v", holding(values), **keys).design.x[:2, 1].tolist() == [19727, 19737.5]
    later = Prepared("y ~ 1", holding(values), where='v > "2024-01-05"', **keys)
    assert later.design.rows[:2].tolist() == [2, 4]


@pytest.mark.parametrize(
    ("values", "where", "message"),
    [
        (["1/5/2024", "2/6/2024"], None, "more than one order.*`dates`"),
        (["2024-01-05", "2024-02-30"], None, r"'2024-02-30' is not one.*rows 2, 4"),
        (["05-Jan-55", "05-Jan-80"], None, "century is unclear"),
        (["2024-01-05", "2024-02-03"], "v > 2024-01-10", "compares a date with a number"),
    ],
)
def test_a_doubtful_date_is_refused(values, where, message):
    with pytest.raises(InputError, match=message):
        Prepared("y ~ v", holding(values), where=where)
