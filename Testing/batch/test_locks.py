import threading

import pytest
from made_results import l3_result

from musclect.batch.api import list_rows, open_case, run_batch, store_correction
from musclect.batch.locks import sole_writer
from musclect.errors import RefusedInput

pytestmark = pytest.mark.usefixtures("measured")


def test_a_second_batch_is_refused_until_the_first_has_ended(a_folder, tmp_path):
    def begin_another(fraction):
        with pytest.raises(RefusedInput, match="A batch is running"):
            run_batch(a_folder / "pacs", tmp_path / "out")

    rows = run_batch(a_folder, tmp_path / "out", progress=begin_another).rows
    assert len(rows) == 3 and list_rows(tmp_path / "out") == rows
    assert run_batch(a_folder / "pacs", tmp_path / "out").reused == 1


def test_during_a_run_only_a_measured_case_takes_a_correction(a_folder, tmp_path):
    out = tmp_path / "out"

    def correct(fraction):
        if fraction == 1 / 3:
            done, _, pending = (row["case"] for row in list_rows(out))
            store_correction(out, done, open_case(out, done)[1])
            with pytest.raises(RefusedInput, match="A batch is running"):
                store_correction(out, pending, l3_result(open_case(out, pending)[0], 0))

    rows = run_batch(a_folder, out, progress=correct).rows
    assert [row["status"] for row in rows] == ["corrected", "failed", "measured"]


def test_a_correction_waits_while_the_tables_are_written(a_folder, tmp_path):
    out = tmp_path / "out"
    case = run_batch(a_folder / "pacs", out).rows[0]["case"]
    storing = threading.Thread(target=store_correction, args=(out, case, open_case(out, case)[1]))
    with sole_writer(out):
        storing.start()
        storing.join(0.5)
        assert list_rows(out)[0]["status"] == "measured"
    storing.join()
    assert list_rows(out)[0]["status"] == "corrected"
