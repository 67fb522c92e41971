from __future__ import annotations

import os

import click

from guards.cli.common import json_option, print_json, say
from guards.core.errors import OK
from guards.server import control
from guards.server.address import Address, why_not_startable
from guards.system import package_data


@click.group("server")
def command() -> None:
    """See or stop the resident server, which makes hooks fast. It starts by itself."""


@command.command("status")
@json_option
def show_status(as_json: bool) -> int:
    """Say whether the server runs, and which client this installation has."""
    address = Address.of_this_process()
    processes = control.processes(address)
    is_suspended = control.is_suspended(processes)
    pids = [] if is_suspended else [process.pid for process in processes]
    client = "compiled" if package_data.has_client() else "python"
    if as_json:
        server = {"running": bool(pids), "pid": next(iter(pids), None), "workers": pids[1:]}
        print_json({**server, "socket": address.socket, "client": client})
        return OK
    if pids:
        say(f"The server is running: process {pids[0]}, with {len(pids) - 1} workers, at {address.socket}")
    elif is_suspended:
        say("The server is not running: a signal has suspended it. The next hook that it fails to answer replaces it.")
    elif os.environ.get("GUARDS_RESIDENT") == "0":
        say("The server is not running. GUARDS_RESIDENT=0 keeps it from starting.")
    else:
        say(f"The server is not running. {why_not_startable(address) or 'The next hook starts it.'}")
    if not package_data.has_client():
        say("Hooks use the slower Python client. For the compiled one, install Guards again with a C compiler at hand.")
    return OK


@command.command("stop")
def stop_server() -> int:
    """Stop the server. Guards stays on, and the next hook starts a new one."""
    if control.stop(Address.of_this_process()):
        say("Stopped the server.")
    else:
        say("The server is not running.")
    return OK
