from types import SimpleNamespace

from naismith.reporting.findings import rows


def view(**record):
    return SimpleNamespace(study=SimpleNamespace(record=record))


def test_the_findings_count_rows_of_no_trials_and_name_empty_cells():
    empty = {"term": "a:b", "cells": ["a = q and b = w"], "left_out": ["a[T.q]:b[T.w]"]}
    (cells,) = rows.empty_cells(view(empty_cells=[empty]))
    (trials,) = rows.without_trials(view(rows_without_trials=[3, 8]))
    assert "1 empty cell (a = q and b = w)" in cells.text
    assert "2 rows with zero trials (rows 3 and 8)" in trials.text


def test_results_that_record_neither_have_no_such_finding():
    assert not [*rows.empty_cells(view()), *rows.without_trials(view())]
