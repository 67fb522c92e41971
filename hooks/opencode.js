// Written by `guards install`, and removed by `guards uninstall`.
// OpenCode has no command hooks, so this plugin starts `guards hook opencode`.
// OpenCode 1 calls `server`, and OpenCode 2 calls `setup`.
import { spawn } from "node:child_process";

// prettier-ignore
const COMMAND = "@COMMAND@";
// prettier-ignore
const READ_ONLY = new Set(["@READ_ONLY@"]);
// prettier-ignore
const ON_WINDOWS = "@ON_WINDOWS@";

// Resolves to Guards' answer: { code, err, refused, context, output }.
function runHook(payload) {
  if (process.platform === "win32") {
    return Promise.resolve({
      code: 0,
      context: payload.input.type === "session.start" && ON_WINDOWS,
    });
  }
  return new Promise((resolve) => {
    const child = spawn("/bin/sh", ["-c", COMMAND], {
      cwd: payload.directory,
      timeout: 60000,
    });
    let out = "";
    let err = "";
    child.stdout.setEncoding("utf8").on("data", (text) => (out += text));
    child.stderr.setEncoding("utf8").on("data", (text) => (err += text));
    child.on("error", (error) => resolve({ code: 1, err: String(error) }));
    child.on("close", (code) => {
      try {
        resolve({ ...JSON.parse(out || "{}"), code, err });
      } catch {
        resolve({ code: 1, err: err || out });
      }
    });
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify({ ...payload, pid: process.pid }));
  });
}

// The part that both versions share. `parentOf` resolves to the id of a session's parent, if it has one.
function connect(directory, parentOf) {
  const agents = new Map();
  const briefings = new Map();
  const rootOf = async (id) => {
    const parent = await parentOf(id);
    return parent ? rootOf(parent) : id;
  };
  const send = async (input, output) => {
    const { sessionID } = input;
    const answer = await runHook({
      input,
      output,
      directory,
      agent: agents.get(sessionID),
      session: await rootOf(sessionID),
    });
    return { ...answer, text: answer.code === 0 ? answer.context : answer.err };
  };
  return {
    agents,
    rootOf,
    send,
    async briefing(sessionID) {
      if (!briefings.has(sessionID))
        briefings.set(sessionID, send({ type: "session.start", sessionID }));
      return (await briefings.get(sessionID)).text;
    },
    async prompt(sessionID) {
      if (!(await parentOf(sessionID)))
        await send({ type: "chat.message", sessionID });
    },
    async beforeTool(input, args) {
      const answer = await send(input, { args });
      const isBlocked = READ_ONLY.has(input.tool)
        ? answer.refused
        : answer.code !== 0;
      if (isBlocked) throw new Error(answer.err || "Guards gave no verdict.");
    },
    // Masks secrets in `result`, and adds Guards' text to it.
    async afterTool(input, result) {
      const { text, output } = await send(input, {
        output: result.output,
        content: result.content,
      });
      Object.assign(result, output);
      if (text && Array.isArray(result.content))
        result.content = [...result.content, { type: "text", text }];
      else if (text && typeof result.content === "string")
        result.content += `\n\n${text}`;
      else if (text) result.output = `${result.output}\n\n${text}`;
    },
  };
}

async function server({ directory }) {
  const parents = new Map();
  const guards = connect(directory, (id) => parents.get(id));
  return {
    "chat.message": async ({ sessionID }, output) => {
      guards.agents.set(sessionID, output.message.agent);
      await guards.prompt(sessionID);
    },
    "experimental.chat.system.transform": async ({ sessionID }, output) => {
      const text = sessionID && (await guards.briefing(sessionID));
      if (text) output.system.push(text);
    },
    "shell.env": async ({ sessionID }, output) => {
      if (sessionID) output.env.GUARDS_SESSION = await guards.rootOf(sessionID);
    },
    "tool.execute.before": (input, output) =>
      guards.beforeTool(input, output.args),
    "tool.execute.after": (input, output) =>
      guards.afterTool({ args: {}, ...input }, output),
    event: async ({ event: { type, properties } }) => {
      const { info, sessionID } = properties ?? {};
      if (type === "session.created" && info.parentID)
        parents.set(info.id, info.parentID);
      if (type === "session.compacted" || type === "session.idle")
        await guards.send({ type, sessionID });
    },
  };
}

async function setup(ctx) {
  const guards = connect(
    ctx.location.directory,
    async (sessionID) => (await ctx.session.get({ sessionID })).parentID,
  );
  const sentBack = new Set();
  const callOf = ({ tool, sessionID, id, agent }) => {
    guards.agents.set(sessionID, agent);
    return { tool, sessionID, callID: id };
  };
  await ctx.tool.hook("execute.before", (event) =>
    guards.beforeTool(callOf(event), event.input),
  );
  await ctx.tool.hook("execute.after", async (event) => {
    const result = { ...event.result };
    await guards.afterTool({ ...callOf(event), args: event.input }, result);
    if (event.result) event.result = result;
  });
  await ctx.session.hook("prompt", ({ sessionID }) => guards.prompt(sessionID));
  await ctx.session.hook("context", async ({ sessionID, agent, system }) => {
    if (!guards.agents.has(sessionID)) guards.agents.set(sessionID, agent);
    const text = await guards.briefing(sessionID);
    if (text) system.push({ type: "text", text });
  });
  await ctx.session.hook("experimental.idle", async ({ sessionID }) => {
    const { code, text } = await guards.send({
      type: "session.idle",
      sessionID,
      wasSentBack: sentBack.delete(sessionID),
    });
    if (code !== 0 || !text) return;
    sentBack.add(sessionID);
    await ctx.session.synthetic({ sessionID, text });
  });
}

export default { id: "guards", server, setup };
