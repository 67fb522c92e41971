"""What the functions of each interpreter other than Python do to files."""

# For each language: how a comment starts, and the functions for each action.
LANGUAGES = {
    "perl": (
        "#",
        {
            "open": "IO::File FileHandle",
            "write": "truncate write_file append_file",
            "write rest": "chmod",
            "remove all": "unlink rmtree remove_tree",
            "copy": "copy cp",
            "move": "rename move mv",
            "link": "symlink link",
            "cd": "chdir",
            "run": "system exec",
        },
    ),
    "ruby": (
        "#",
        {
            "open": "open File.open File.new CSV.open $stdout.reopen STDOUT.reopen",
            "write": "File.write IO.write File.binwrite File.truncate FileUtils.touch",
            "write rest": "File.chmod FileUtils.chmod",
            "remove all": (
                "File.delete File.unlink FileUtils.rm FileUtils.rm_f FileUtils.rm_r FileUtils.rm_rf "
                "FileUtils.remove_dir FileUtils.rmtree FileUtils.remove FileUtils.remove_entry rm_f rm_r rm_rf"
            ),
            "copy": "FileUtils.cp FileUtils.cp_r FileUtils.copy FileUtils.copy_file FileUtils.install cp_r "
            "IO.copy_stream",
            "move": "File.rename FileUtils.mv FileUtils.move",
            "link": "File.symlink FileUtils.ln_s FileUtils.ln_sf",
            "cd": "Dir.chdir",
            "run": "system exec",
        },
    ),
    "javascript": (
        "//",
        {
            "open": "open",
            "write": (
                "writeFile appendFile createWriteStream truncate chmod writeTextFile outputFile writeJson Bun.write"
            ),
            "remove": "unlink rm rmdir Deno.remove",
            "copy": "copyFile cp",
            "move": "rename",
            "link": "symlink link",
            "cd": "chdir",
            "run": "exec execFile spawn",
        },
    ),
    "php": (
        "// #",
        {
            "open": "fopen SplFileObject",
            "write": "file_put_contents touch chmod",
            "remove": "unlink",
            "copy": "copy",
            "move": "rename",
            "link": "symlink link",
            "cd": "chdir",
            "run": "system exec shell_exec passthru",
        },
    ),
    "lua": (
        "--",
        {"open": "io.open", "write": "io.output", "remove": "os.remove", "move": "os.rename", "run": "os.execute"},
    ),
    "r": (
        "#",
        {
            "open": "file",
            "write": "file.create sink",
            "write second": "writeLines write write.csv write.table saveRDS",
            "remove all": "unlink file.remove",
            "copy": "file.copy",
            "move": "file.rename",
            "cd": "setwd",
            "run": "system",
        },
    ),
    "julia": (
        "#",
        {"open": "open", "write": "write touch chmod", "remove": "rm", "copy": "cp", "move": "mv", "cd": "cd"},
    ),
    "java": (
        "//",
        {
            "write": "Files.write Files.writeString Files.createFile Files.newBufferedWriter "
            "FileWriter FileOutputStream",
            "remove": "Files.delete Files.deleteIfExists",
            "copy": "Files.copy",
            "move": "Files.move",
        },
    ),
    "tcl": (
        "#",
        {
            "open": "open",
            "remove": "delete",
            "copy": "copy",
            "move": "rename",
            "cd": "cd",
            "run": "exec",
        },
    ),
    "awk": ("#", {"run": "system"}),
}

_OTHER_WRITE_HINTS = ("open", "Pathname", "`", "qx", "%x")


def may_write(language: str, code: str) -> bool:
    """Whether the code names a function that writes. If not, it need not be parsed."""
    names = (name for each in LANGUAGES[language][1].values() for name in each.split())
    return any(name in code for name in (*names, *_OTHER_WRITE_HINTS))
