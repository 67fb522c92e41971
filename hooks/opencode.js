// Written by `guards install`, and removed by `guards uninstall`.
// OpenCode has no command hooks, so this plugin starts `guards hook opencode`.
// It is one statement, so that one comment exempts it from a project's formatter.
// prettier-ignore
export async function Guards({ directory }) {
  const { spawn } = await import("node:child_process");
  const COMMAND = "@COMMAND@";
  const HARMLESS = new Set(["@HARMLESS@"]);
  const agents = new Map();
  const parents = new Map();
  const briefings = new Map();
  const rootOf = (id) => (parents.has(id) ? rootOf(parents.get(id)) : id);

  const ask = (id, input, output) =>
    new Promise((resolve) => {
      const child = spawn("/bin/sh", ["-c", COMMAND], { cwd: directory, timeout: 60000 });
      const answer = { out: "", err: "" };
      child.stdout.setEncoding("utf8").on("data", (text) => (answer.out += text));
      child.stderr.setEncoding("utf8").on("data", (text) => (answer.err += text));
      child.on("error", (error) => resolve({ code: 1, out: "", err: String(error) }));
      child.on("close", (code) => resolve({ ...answer, code }));
      child.stdin.on("error", () => {});
      const facts = { directory, agent: agents.get(id), session: rootOf(id), pid: process.pid };
      child.stdin.end(JSON.stringify({ input, output, ...facts }));
    });

  const textOf = ({ code, out, err }) => (code === 0 ? JSON.parse(out || "{}").context : err);

  return {
    "chat.message": async (input, output) => {
      agents.set(input.sessionID, output.message.agent);
      const { sessionID } = input;
      if (!parents.has(sessionID)) await ask(sessionID, { type: "chat.message", sessionID });
    },
    "experimental.chat.system.transform": async ({ sessionID }, output) => {
      if (!sessionID) return;
      if (!briefings.has(sessionID)) briefings.set(sessionID, ask(sessionID, { type: "session.start", sessionID }));
      const text = textOf(await briefings.get(sessionID));
      if (text) output.system.push(text);
    },
    "shell.env": async ({ sessionID }, output) => {
      if (sessionID) output.env.GUARDS_SESSION = rootOf(sessionID);
    },
    "tool.execute.before": async (input, output) => {
      const answer = await ask(input.sessionID, input, output);
      const isBlocked = HARMLESS.has(input.tool) ? answer.out.includes('"refused"') : answer.code !== 0;
      if (isBlocked) throw new Error(answer.err || "Guards gave no verdict.");
    },
    "tool.execute.after": async (input, output) => {
      const answer = await ask(input.sessionID, { args: {}, ...input }, { output: output.output, content: output.content });
      if (answer.code === 0) Object.assign(output, JSON.parse(answer.out || "{}").output); // with secrets masked
      const text = textOf(answer);
      if (text && Array.isArray(output.content)) output.content.push({ type: "text", text });
      else if (text) output.output = `${output.output}\n\n${text}`;
    },
    event: async ({ event }) => {
      const { info, sessionID } = event.properties ?? {};
      if (event.type === "session.created" && info.parentID) parents.set(info.id, info.parentID);
      if (event.type === "session.compacted" || event.type === "session.idle") await ask(sessionID, event);
    },
  };
}
