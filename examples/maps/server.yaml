# The first of three repositories side by side: server, client and content. The other two extend this map.
version: 1
admins: [team-lead]
roles:
  designer:
    agents: [level-designer]
owners:
  - paths: [/hooks/]
    roles: [team-lead]
  - paths: ["*.tmx"]
    roles: [designer]
documents:
  rules: [.claude/skills/]
content: [../content]
