# These run the tools of the active environment: see the Makefile.
repos:
  - repo: local
    hooks:
      - id: guards
        name: guards
        entry: guards hook pre-commit
        language: system
        stages: [pre-commit]
        always_run: true
        pass_filenames: false
        verbose: true
      - id: guards-lint
        name: guards lint
        entry: guards lint
        language: system
        always_run: true
        pass_filenames: false
      - id: ruff
        name: ruff
        entry: ruff check --force-exclude
        language: system
        types: [python]
