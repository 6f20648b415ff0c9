"""What reviewers have found, kept for each workspace and branch."""
