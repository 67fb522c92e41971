version: 1
owners:
  - paths: [/specs/, /check.py]
    why: Fix the service, never its contract.
expect: {specs: 1}
