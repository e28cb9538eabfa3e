"""A report to a file, in the format that its extension names."""

from pathlib import Path

from engine.jobs import Job
from engine.report.model import PDF, Report, format_of


def write_report(report: Report, target: Path, job: Job) -> None:
    job.report(f"Writing {target.name}")
    if format_of(target) == PDF:
        from engine.report.pdf import write_pdf

        write_pdf(report, target, job)
    else:
        from engine.report.workbook import write_workbook

        write_workbook(report, target, job)
