# One developer, no subagents: "never touch these, ask me first for those".
version: 1
owners:
  - paths: [.env, /tests/golden/]
    why: These are mine.
  - paths: [/.github/workflows/, /deploy/]
    others: ask
    why: It runs with secrets.
  - paths: [/docs/]
    others: warn # on trial: `guards log` shows what a refusal would have hit
reminders:
  - commands: ["make deploy*"]
    say: This goes to production.
    ask: true
