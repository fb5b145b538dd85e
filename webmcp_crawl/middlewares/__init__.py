"""Downloader middlewares, one job each. `settings.py` gives their order."""
