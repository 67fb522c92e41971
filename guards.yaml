# yaml-language-server: $schema=guards.schema.json
version: 1

owners:
  - paths: [/tests/data/, /examples/perft/oracle/, /examples/weeks/published.yaml]
    why: Recorded and published data. Fix the code, never the oracle.
  - paths: [/specs/, /rules/, /hooks/, /.ci/]
    others: ask
    why: Rules about rules change by a decision of their own.

forbid:
  - paths: [/guards/core/, /guards/weakening/]
    added: '^\s*(import|from) (os|subprocess|pathlib|time|socket)\b'
    why: The core stays pure.

tests:
  paths: [/tests/]

runners:
  pytest: python -m pytest -q -x --junitxml {junit} {test}
expect: {specs: 6}
