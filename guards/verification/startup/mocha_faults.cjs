// Tries many faults in one Mocha process, as guards_fault_plugin.py does for pytest. Loaded through NODE_OPTIONS.
// Starting Mocha costs far more than reloading the project's CommonJS modules, so that is done for each fault.
const fs = require("fs");
const path = require("path");
const vm = require("vm");

const SLOWDOWN = 5; // with a fault, one test may take this many times as long as all do without, plus a second
const program = fs.existsSync(process.argv[1] ?? "") ? fs.realpathSync(process.argv[1]) : "";
if (process.env.GUARDS_FAULT_JOB && /\/mocha\/bin\/[^/]+$/.test(program)) {
  const job = JSON.parse(fs.readFileSync(process.env.GUARDS_FAULT_JOB, "utf8"));
  delete process.env.GUARDS_FAULT_JOB; // a test may start Mocha too
  const library = path.join(program, "../../lib/mocha"); // a .cjs file from Mocha 12 on
  takeOver(require(fs.existsSync(`${library}.cjs`) ? `${library}.cjs` : library), job);
}

function takeOver(Mocha, job) {
  const { run } = Mocha.prototype;
  const runTest = Mocha.Runnable.prototype.run;
  let milliseconds = job.timeout * 1000;
  let onTimeout;

  // Only `vm` can interrupt an endless loop.
  const context = vm.createContext();
  const script = new vm.Script("action()");
  function withTimeLimit(action) {
    context.action = action;
    try {
      script.runInContext(context, { timeout: Math.ceil(milliseconds) });
    } catch (error) {
      if (error?.code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
      onTimeout();
    }
  }

  Mocha.Runnable.prototype.run = function (done) {
    withTimeLimit(() => runTest.call(this, done));
  };

  // Resolves to a status, or to null if the files do not load.
  function runAll({ options, files }) {
    for (const file of Object.keys(require.cache)) {
      const isOwn = file.startsWith(`${process.env.GUARDS_SCRATCH}/`) && !file.includes("/node_modules/");
      if (isOwn) delete require.cache[file];
    }
    const mocha = Object.assign(new Mocha({ ...options, bail: true, reporter: class {} }), { files });
    return new Promise((resolve) => {
      onTimeout = () => resolve("timed out");
      withTimeLimit(() => run.call(mocha, (failures) => resolve(failures ? "caught" : "survived")));
    }).catch(() => null);
  }

  async function tryFaults(mocha) {
    const start = Date.now();
    if ((await runAll(mocha)) !== "survived") return;
    milliseconds = SLOWDOWN * (Date.now() - start) + 1000;
    for (const [number, fault] of job.faults.entries()) {
      const original = fs.readFileSync(fault.path);
      fs.writeFileSync(fault.path, withEdits(job.sources[fault.path], fault.edits));
      const status = await runAll(mocha);
      const wasLoaded = fault.path in require.cache;
      fs.writeFileSync(fault.path, original);
      // A fault may leave state behind that fails every later run.
      if (status !== "survived" && (await runAll(mocha)) !== "survived") return;
      fs.appendFileSync(job.results, `${JSON.stringify([number, wasLoaded ? status : null])}\n`);
    }
  }

  Mocha.prototype.run = function () {
    tryFaults(this).finally(() => process.exit());
  };
}

function withEdits(source, edits) {
  const characters = Array.from(source); // positions count code points
  for (const [start, end, text] of edits) characters.splice(start, end - start, text);
  return characters.join("");
}
