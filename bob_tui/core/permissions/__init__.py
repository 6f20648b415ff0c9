"""Which calls run, which ask and which are refused."""
