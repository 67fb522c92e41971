"""The pure core: patterns, the policy and the decision. No files, no git, no clock."""
