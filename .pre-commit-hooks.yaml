# The runner hides deletions and the sources of renames, so Guards asks git for the changes itself.
- id: guards
  name: guards
  description: Refuses staged changes that their writers may not make.
  entry: guards hook pre-commit
  language: python
  stages: [pre-commit]
  always_run: true
  pass_filenames: false
  verbose: true
- id: guards-trailers
  name: guards trailers
  description: Records who wrote what, and holds the gate where git skips pre-commit.
  entry: guards hook prepare-commit-msg
  language: python
  stages: [prepare-commit-msg]
  always_run: true
