"""Untrusted text: undoing its disguises, finding and masking its secrets, and showing it safely."""
