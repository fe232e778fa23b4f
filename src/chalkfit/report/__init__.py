"""Results as a report to send, and as a folder of files."""

from chalkfit.report.folder import require_writable, write_results

__all__ = ["require_writable", "write_results"]
