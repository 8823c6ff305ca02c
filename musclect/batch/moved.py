"""Finds the corrections of image files that now go by another name. A DICOM study keeps its case by its UID."""

from dataclasses import replace

from .cases import outcome
from .layout import CASE_RECORD, CASES, read_record
from .task import Cohort, Task


def with_moved_corrections(cohort: Cohort) -> Cohort:
    """A file that has been read takes over the corrected case of the same voxels and slice, if no row has that case."""
    listed = {task.case for task in cohort.tasks}
    unlisted = {}
    for path in sorted((cohort.settings.out / CASES).glob(f"*/{CASE_RECORD}")):
        record = {} if path.parent.name in listed else read_record(path)
        if record.get("corrected") and not record["series_uid"]:
            unlisted[record["picture"], record["given"].get("slice_index")] = path.parent.name

    def in_its_case(task: Task) -> Task:
        record = outcome(task, cohort.settings) if unlisted and not task.scan.study_uid else {}
        key = record.get("picture"), task.entry.given.get("slice_index")
        return task if record.get("corrected") else replace(task, case=unlisted.pop(key, task.case))

    return replace(cohort, tasks=list(map(in_its_case, cohort.tasks)))
