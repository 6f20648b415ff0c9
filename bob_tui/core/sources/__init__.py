"""The files that reviewers may be shown: in the work tree, or in a commit."""
