"""The real clients: how each is set up offline, and how a model calls its tools."""

import json
import os
import shutil
import sys
from pathlib import Path

from tests.hosts import scripted_model
from tests.hosts.scripted_model import URL
from tests.support.repo import TOOLS, need

MODULES = TOOLS / "hosts/node_modules"
AGENT = "---\nname: {name}\ndescription: A test agent\n{more}---\n[[script:{name}]]\n"


def call(tool, **arguments):
    return {"tool": tool, "input": arguments}


def patch(*lines):
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch", ""])


class Session:
    """What one run of a client sent to the model."""

    def __init__(self, report):
        self.requests, self.output = report["requests"], report["output"]

    def seen(self, script="main", turn=-1):
        """That conversation's request, which holds all its earlier turns."""
        return [json.dumps(request["body"]) for request in self.requests if request["script"] == script][turn]


class Client:
    def __init__(self, repo):
        self.repo = repo
        self.home = Path(repo.env["HOME"])
        self.env = {
            "PATH": f"{MODULES / '.bin'}:{repo.env['PATH']}:/usr/sbin:/sbin",
            "SHELL": "/bin/bash",
            "TMPDIR": str(self.home.parent / "client-tmp"),  # Codex makes no helper commands under HOME
        }
        os.makedirs(self.env["TMPDIR"], exist_ok=True)
        self.program = need(str(self.locate()))
        self.set_up()

    def locate(self):
        return MODULES / ".bin" / self.name

    def configure(self, path, text):
        (self.home / path).parent.mkdir(parents=True, exist_ok=True)
        (self.home / path).write_text(text if isinstance(text, str) else json.dumps(text))

    def run(self, *steps, cwd=".", **scripts):
        job = {"argv": [self.program, *self.flags], "script": {"main": steps, **scripts}}
        offline = [shutil.which("unshare"), "-n" if os.geteuid() == 0 else "-rn"]
        offline += ["sh", "-c", 'ip link set lo up && exec "$@"', "sh", sys.executable, scripted_model.__file__]
        result = self.repo.run(*offline, input=json.dumps(job), env=self.env, cwd=cwd, timeout=300)
        assert result.returncode == 0, result.stderr
        report = json.loads(result.stdout)
        assert report["exit"] == 0 and report["requests"], report["output"]
        return Session(report)


class Codex(Client):
    name = "codex"

    def set_up(self, model="gpt-5.5", settings=""):
        self.env["MOCK_KEY"] = "made-up"
        self.flags = ["exec", "-s", "danger-full-access", "--dangerously-bypass-hook-trust", "go"]
        lines = [f'model = "{model}"', 'model_provider = "mock"', settings, "[model_providers.mock]", 'name = "mock"']
        lines += [f'base_url = "{URL}/v1"', 'env_key = "MOCK_KEY"', 'wire_api = "responses"']
        lines += ["[analytics]", "enabled = false", "[features]", "plugins = false", "apps = false"]
        lines += [f'[projects."{self.repo.root}"]', 'trust_level = "trusted"', ""]
        self.configure(".codex/config.toml", "\n".join(lines))

    def write(self, path, text):
        return {"tool": "apply_patch", "input": patch(f"*** Add File: {path}", f"+{text}")}

    def shell(self, command):
        return call("exec_command", cmd=command, login=False, yield_time_ms=30_000)

    def delegate(self, name):
        definition = f'name = "{name}"\ndescription = "A test agent"\ndeveloper_instructions = "[[script:{name}]]"\n'
        self.configure(f".codex/agents/{name}.toml", definition)
        self.set_up(model="gpt-6.2-sol")
        spawn = call("spawn_agent", agent_type=name, task_name="task", message="go", fork_turns="none")
        steps = [spawn, call("wait_agent", timeout_ms=120_000)]
        return [{**step, "item": {"namespace": "collaboration"}} for step in steps]


class Gemini(Client):
    name = "gemini"

    def set_up(self):
        self.env |= {"GEMINI_API_KEY": "made-up", "GOOGLE_GEMINI_BASE_URL": URL}
        self.flags = ["-m", "gemini-2.5-pro", "--approval-mode", "yolo", "-p", "go"]
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False},
        }
        self.configure(".gemini/settings.json", settings)
        self.configure(".gemini/trustedFolders.json", {str(self.repo.root): "TRUST_FOLDER"})

    def write(self, path, text):
        return call("write_file", file_path=path, content=text + "\n")

    def shell(self, command):
        return call("run_shell_command", command=command)

    def delegate(self, name):
        self.configure(f".gemini/agents/{name}.md", AGENT.format(name=name, more=""))
        return [call("invoke_agent", agent_name=name, prompt="go")]


class Copilot(Client):
    name = "copilot"

    def set_up(self):
        self.env |= {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{URL}/v1",
            "COPILOT_PROVIDER_API_KEY": "made-up",
            "COPILOT_MODEL": "claude-sonnet-4.5",
            "COPILOT_AUTO_UPDATE": "false",
        }
        self.flags = ["--allow-all-tools", "-p", "go"]
        self.configure(".copilot/config.json", {"trustedFolders": [str(self.repo.root)]})

    def write(self, path, text):
        return call("create", path=str(self.repo.root / path), file_text=text + "\n")

    def shell(self, command):
        return call("bash", command=command, description="A test")

    def delegate(self, name):
        self.configure(f".copilot/agents/{name}.agent.md", AGENT.format(name=name, more=""))
        return [call("task", agent_type=name, name="task", description="A test", prompt="go", mode="sync")]


class OpenCode(Client):
    name = "opencode"

    def locate(self):
        return next(iter(sorted(MODULES.glob("opencode-linux-*/bin/opencode"))), MODULES / "opencode")

    def set_up(self, model="m1"):
        switches = ("MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
        self.env |= {"npm_config_offline": "true", **{f"OPENCODE_DISABLE_{name}": "1" for name in switches}}
        self.flags = ["run", "go"]
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{URL}/v1", "apiKey": "made-up"},
            "models": {model: {"limit": {"context": 200_000, "output": 4_000}}},
        }
        self.configure(".config/opencode/opencode.json", {"model": f"mock/{model}", "provider": {"mock": provider}})

    def write(self, path, text):
        return call("write", filePath=path, content=text + "\n")

    def shell(self, command):
        return call("bash", command=command, description="A test")

    def delegate(self, name):
        self.configure(f".config/opencode/agents/{name}.md", AGENT.format(name=name, more="mode: subagent\n"))
        return [call("task", subagent_type=name, description="A test", prompt="go")]


class OpenCode2(OpenCode):
    def locate(self):
        return next(MODULES.glob("@opencode/cli-linux-*/bin/opencode"), MODULES / "opencode2")

    def set_up(self, model="m1"):
        super().set_up(model)
        self.flags = ["run", "--standalone", "--auto", "go"]

    def write(self, path, text):
        return call("write", path=path, content=text + "\n")

    def shell(self, command):
        return call("shell", command=command)

    def delegate(self, name):
        super().delegate(name)
        return [call("subagent", agent=name, description="A test", prompt="go")]


class Qwen(Client):
    name = "qwen"

    def set_up(self):
        self.env |= {"OPENAI_BASE_URL": f"{URL}/v1", "OPENAI_API_KEY": "made-up", "OPENAI_MODEL": "m1"}
        self.flags = ["--auth-type", "openai", "--yolo", "-p", "go"]
        self.configure(".qwen/settings.json", {"privacy": {"usageStatisticsEnabled": False}})

    def write(self, path, text):
        return call("write_file", file_path=str(self.repo.root / path), content=text + "\n")

    def shell(self, command):
        return call("run_shell_command", command=command)

    def delegate(self, name):
        self.configure(f".qwen/agents/{name}.md", AGENT.format(name=name, more=""))
        return [call("agent", subagent_type=name, description="A test", prompt="go", run_in_background=False)]


class Grok(Client):
    name = "grok"

    def locate(self):
        return MODULES.parent / "grok"

    def set_up(self):
        self.flags = ["--trust", "--always-approve", "-m", "m1", "-p", "go"]
        lines = ["[model.m1]", f'base_url = "{URL}/v1"', 'api_key = "made-up"', 'api_backend = "chat_completions"']
        self.configure(".grok/config.toml", "\n".join(lines))

    def write(self, path, text):
        return call("write", file_path=str(self.repo.root / path), content=text + "\n")

    def shell(self, command):
        return call("run_terminal_command", command=command, description="A test")

    def delegate(self, name):
        self.configure(f".grok/agents/{name}.md", AGENT.format(name=name, more=""))
        return [call("spawn_subagent", subagent_type=name, description="A test", prompt="go", background=False)]


CLIENTS = {client.__name__.lower(): client for client in (Codex, Gemini, Copilot, OpenCode, OpenCode2, Qwen, Grok)}
