"""The parts of a report. Each adds its exhibits, findings and methods text to a sheet, and fits nothing."""
