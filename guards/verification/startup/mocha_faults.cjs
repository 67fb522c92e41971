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
  let lastFailingFile;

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
  function runFiles(options, files) {
    unloadProject();
    const mocha = Object.assign(new Mocha({ ...options, bail: true, reporter: class {} }), { files });
    return new Promise((resolve) => {
      onTimeout = () => resolve("timed out");
      withTimeLimit(() => {
        const runner = run.call(mocha, (failures) => {
          runner.dispose(); // its listeners on `process` would keep every run in memory
          resolve(failures ? "caught" : "survived");
        });
        runner.on("fail", (test) => (lastFailingFile = test.file));
      });
    }).catch(() => null);
  }

  async function tryFaults({ options, files }) {
    const start = Date.now();
    if ((await runFiles(options, files)) !== "survived") return;
    milliseconds = SLOWDOWN * (Date.now() - start) + 1000;
    let eachRunsAlone = true;
    for (const [number, fault] of job.faults.entries()) {
      const original = fs.readFileSync(fault.path);
      fs.writeFileSync(fault.path, withEdits(job.sources[fault.path], fault.edits));
      // The file that caught the last fault is likely to catch this one too, and is quicker to load than all.
      let tried = lastFailingFile && eachRunsAlone ? [lastFailingFile] : files;
      let status = await runFiles(options, tried);
      if (status === "survived" && tried.length < files.length) status = await runFiles(options, (tried = files));
      const wasLoaded = fault.path in require.cache;
      fs.writeFileSync(fault.path, original);
      // They may also fail without the fault: alone, or over state that a fault has left behind.
      if (status !== "survived" && (await runFiles(options, tried)) !== "survived") {
        if (tried === files) return;
        eachRunsAlone = false;
        continue;
      }
      fs.appendFileSync(job.results, `${JSON.stringify([number, wasLoaded ? status : null])}\n`);
    }
  }

  Mocha.prototype.run = function () {
    tryFaults(this).finally(() => process.exit());
  };
}

function unloadProject() {
  const isOwn = (file) => file.startsWith(`${process.env.GUARDS_SCRATCH}/`) && !file.includes("/node_modules/");
  for (const [file, module] of Object.entries(require.cache)) {
    if (isOwn(file)) delete require.cache[file];
    else if (module.children) module.children = module.children.filter((child) => !isOwn(child.id));
  }
}

function withEdits(source, edits) {
  const characters = Array.from(source); // positions count code points
  for (const [start, end, text] of edits) characters.splice(start, end - start, text);
  return characters.join("");
}
