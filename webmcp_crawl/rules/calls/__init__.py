"""Judging a call by what it returned and requested. The findings are those of the ordinary rules."""
