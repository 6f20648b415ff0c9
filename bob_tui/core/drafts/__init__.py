"""The files to mention and the earlier prompts that a draft can draw on."""
