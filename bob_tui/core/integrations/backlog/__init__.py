"""GitHub, GitLab, Azure DevOps and Gitea behind one interface. Start at `connections`."""
