"""Acting on an open page: calling a tool, and watching what the call does."""
