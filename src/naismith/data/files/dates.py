"""Turn the counts in which statistical packages store dates into dates."""

import numpy as np
import pandas as pd

DAY = 86_400


def dates_from_seconds(seconds: pd.Series, origin: str) -> pd.Series:
    """Counts that no calendar holds, such as R's infinite dates, are missing."""
    counts = seconds.where(seconds.abs() < 1e12).to_numpy(float, na_value=np.nan)
    elapsed = np.round(counts * 1e6).astype("timedelta64[us]")
    return pd.Series(np.datetime64(origin, "us") + elapsed, seconds.index)


def dates_from_months(months: pd.Series, origin: str) -> pd.Series:
    counts = months.where(months.abs() < 1e5).to_numpy(float, na_value=np.nan)
    first_days = np.datetime64(origin, "M") + counts.astype("timedelta64[M]")
    return pd.Series(first_days.astype("datetime64[us]"), months.index)
