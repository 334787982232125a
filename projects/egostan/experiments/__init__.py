"""The demo, the data check and the reports."""
