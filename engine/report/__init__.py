"""One report model, written as a PDF or a workbook."""
