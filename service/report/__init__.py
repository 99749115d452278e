"""`report.html`, its figures, and the sentences that state a result."""
