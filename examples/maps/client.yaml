# The client beside that server: the same rules, and one of the server's specs bound to a script here.
version: 1
extends: ../server/guards.yaml
bindings:
  - paths: [/scripts/mob.js]
    specs: [zone-leash]
