# A TypeScript monorepo in which half of the team uses no agent. Wire it with `guards install --shared`.
version: 1
roles:
  tester:
    writes: ["/packages/*/tests/"]
owners:
  - paths: [package-lock.json]
    via: ["npm *"]
  - paths: [/packages/db/migrations/]
    new_files: free
    why: A migration that has shipped has already run.
tests:
  paths: ["/packages/*/tests/"]
  may_weaken: [tester]
