// Loaded by every Node that a spec starts, through NODE_OPTIONS. Logs the scripts that it has run.
// The inspector lists CommonJS modules, ES modules and Jest's sandboxed scripts alike.
process.on("exit", () => {
  try {
    const session = new (require("inspector").Session)();
    const urls = [];
    session.connect();
    session.on("Debugger.scriptParsed", ({ params }) => urls.push(params.url));
    session.post("Debugger.enable");
    session.disconnect();
    const paths = urls.map((url) => (url.startsWith("file:") ? require("url").fileURLToPath(url) : url));
    paths.push(...Object.keys(require.cache));
    require("fs").appendFileSync(process.env.GUARDS_LOADED_FILES, paths.join("\0") + "\0");
  } catch {
    // Recording must never change the outcome of a run.
  }
});
