"""The one HTTP set-up: certificates and proxies for all of BOB's traffic."""
