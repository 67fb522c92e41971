"""What is certain about an MCP tool. The names and arguments are shaped like those of public servers."""

import pytest

from guards.hosts import mcp_tools


def read(tool, **given):
    return mcp_tools.parse("call", f"mcp__{tool}", tool.rpartition("__")[2], given)


@pytest.mark.parametrize(
    ("tool", "given", "command"),
    [
        ("terminal__execute_command", {"command": "rm", "args": ["a b"], "cwd": "src"}, "cd src; rm 'a b'"),
        ("commands__run_process", {"command_line": "rm a"}, "rm a"),
        ("commands__runProcess", {"argv": ["rm", "a b"]}, "rm 'a b'"),
        ("shell__shell_execute", {"command": ["rm", "a"], "directory": "~/my dir"}, "cd ~/'my dir'; rm a"),
        ("shell__run_command", {"command": "rm a", "working_directory": None}, "rm a"),
        ("desktop-commander__start_process", {"command": "rm a", "timeout_ms": 1}, "rm a"),
        ("jetbrains__execute_terminal_command", {"command": "rm a", "projectPath": "/p"}, "cd /p; rm a"),
        ("serena__execute_shell_command", {"command": "rm a"}, "rm a"),
        ("tmux__execute-command", {"paneId": "%1", "command": "rm a"}, "rm a"),
        ("iterm__write_to_terminal", {"command": "rm a"}, "rm a"),
        ("tools__bash", {"script": "rm a"}, "rm a"),
        ("tools__exec", {"cmd": "rm a"}, "rm a"),
        ("tools__run_script", {"script": "rm a"}, "rm a"),
        ("tools__run_commands", {"commands": ["cd b", "rm a"]}, "cd b\nrm a"),
        ("dev__run_in_background", {"command": "rm a"}, "rm a"),
        ("tools__system", {"command": "rm a"}, "rm a"),
        ("wcgw__BashCommand", {"action_json": {"command": "rm a"}}, "rm a"),
        ("git__execute_git_command", {"command": "push -f", "repo_path": "/p"}, "cd /p; git push -f"),
        ("git__git", {"command": "git push -f"}, "git push -f"),
        ("git__run_git", {"args": ["push", "-f"]}, "git push -f"),
        ("editor__str_replace_editor", {"command": "create", "path": "a"}, ""),
        ("tools__run_script", {"script": "a > b", "language": "python"}, ""),
        ("selenium__execute_script", {"script": "return a > b"}, ""),
        ("gdb__execute_command", {"command": "print a > b"}, ""),
        ("ssh__exec", {"command": "rm a"}, ""),
        ("tools__run_command", {"command": "rm a", "container": "web"}, ""),
        ("shell__explain_shell_command", {"command": "rm a"}, ""),
        ("cron__create_job", {"command": "rm a"}, ""),
        ("db__run_query", {"command": "select a > b"}, ""),
        ("shell__run_command", {"command": {"odd": 1}}, ""),
    ],
)
def test_the_command_of_a_tool(tool, given, command):
    assert read(tool, **given).command == command


def test_a_powershell_tool_is_read_as_powershell():
    assert read("win__runPowerShell", command="Remove-Item a").is_powershell


@pytest.mark.parametrize(
    "tool",
    "set_breakpoint remove_breakpoint create_issue add_comment apply_filter update_task delete_comment add_file "
    "set_active_file create_file_watcher breakpoint_set issue_create insert_bookmark move_cursor save_memory "
    "remove_file_from_context set_breakpoint_in_file git_add export_report download_file create_directory "
    "create_diff remove_script remove_node create_project".split(),
)
def test_a_tool_that_only_names_a_path_writes_nothing(tool):
    assert read(f"x__{tool}", path="a", line=3).edits == ()


def test_a_comments_text_is_not_the_files():
    assert read("review__add_comment", file="a", content="Why?").edits == ()


@pytest.mark.parametrize(
    "tool",
    "write_file edit_file edit_block create_text_file replace_symbol_body insert_after_symbol replace_regex "
    "create_new_file_with_text replace_text_in_file reformat_file str_replace file_write apply_text_edits write "
    "write_full_text multireplace_lines_in_file insert_into_file edit_file_lines set_file_content WRITE_FILE "
    "str_replace_based_edit_tool delete_lines delete_from_file rename_symbol write_script save_scene".split(),
)
def test_a_tool_that_changes_a_file(tool):
    edits = read(f"x__{tool}", path="a", content="new").edits
    assert [(edit.path, edit.deletes) for edit in edits] == [("a", False)]


@pytest.mark.parametrize(
    ("tool", "given", "changes"),
    [
        ("fs__move_file", {"source": "a", "destination": "b"}, [("a", True), ("b", False)]),
        ("fs__copy_file", {"source": "a", "destination": "b"}, [("b", False)]),
        ("fs__delete_directory", {"path": "a"}, [("a", True)]),
        ("art__export_sprite", {"path": "a", "outputPath": "b"}, [("b", False)]),
        ("fs__edit_file", {"path": "a", "dryRun": True}, []),
        ("github__create_or_update_file", {"owner": "o", "repo": "r", "path": "a"}, []),
        ("ssh__write_file", {"path": "a", "content": ""}, []),
    ],
)
def test_sources_and_destinations(tool, given, changes):
    assert [(edit.path, edit.deletes) for edit in read(tool, **given).edits] == changes


def test_a_command_is_judged_beforehand_and_checked_afterwards(repo, main):
    assert main.call("mcp__sh__run_command", command="git push --force --no-verify").refused
    assert main.call("mcp__sh__run_command", command=["rm", "x.sh"], cwd="hooks").refused
    assert main.call("mcp__debug__set_breakpoint", path="hooks/x.sh", line=1).ok
    hidden = main.call("mcp__sh__run_command", lambda: repo.sh("echo two > hooks/x.sh"), command="ls", cwd="/")
    assert hidden.reported
    assert repo.breaches() == {"hooks/x.sh": "main"}
