"""The settings at run time: what is in use, changing them, and setting a model up."""
