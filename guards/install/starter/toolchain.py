"""The package managers, formatters and linters that a repository uses."""

from __future__ import annotations

from guards.install.starter.inventory import Inventory, ToolSigns

# Each lockfile, with the commands that write it.
LOCKFILES = {
    "package-lock.json": ("npm *",),
    "npm-shrinkwrap.json": ("npm *",),
    "pnpm-lock.yaml": ("pnpm *",),
    "yarn.lock": ("yarn *",),
    "bun.lock": ("bun *",),
    "bun.lockb": ("bun *",),
    "deno.lock": ("deno *",),
    "uv.lock": ("uv *",),
    "poetry.lock": ("poetry *",),
    "pdm.lock": ("pdm *",),
    "pixi.lock": ("pixi *",),
    "Pipfile.lock": ("pipenv *",),
    "Cargo.lock": ("cargo *",),
    "go.sum": ("go *",),
    "go.work.sum": ("go *",),
    "composer.lock": ("composer *",),
    "Gemfile.lock": ("bundle *",),
    "packages.lock.json": ("dotnet *",),
    "gradle.lockfile": ("gradlew *", "gradle *"),
    "mix.lock": ("mix *",),
    "pubspec.lock": ("dart *", "flutter *"),
    "Podfile.lock": ("pod *",),
    "Package.resolved": ("swift *", "xcodebuild *"),
    "flake.lock": ("nix *",),
    ".terraform.lock.hcl": ("terraform *", "tofu *"),
}

# Files that hold nothing but a linter's or a formatter's settings. pyproject.toml changes daily for other reasons.
LINTER_SETTINGS = """
    .eslintrc* .eslintignore eslint.config.* .oxlintrc.* .oxfmtrc.* biome.json biome.jsonc dprint.json
    .prettierrc* .prettierignore prettier.config.* .stylelintrc* stylelint.config.* .markdownlint* .yamllint*
    ruff.toml .ruff.toml .flake8 .pylintrc pylintrc mypy.ini .mypy.ini pyrightconfig.json .isort.cfg
    .golangci.* rustfmt.toml .rustfmt.toml clippy.toml .clippy.toml .rubocop.yml .standard.yml
    phpstan.neon phpstan.neon.dist phpstan.dist.neon psalm.xml phpcs.xml* .phpcs.xml* .php-cs-fixer*.php pint.json
    checkstyle.xml detekt.yml .scalafmt.conf .swiftlint.yml .clang-format .clang-tidy analysis_options.yaml
    .credo.exs .shellcheckrc .hadolint.y*ml .tflint.hcl .editorconfig .commitlintrc* commitlint.config.*
""".split()

# The commands of each formatter.
_FORMATTERS = {
    ("prettier *",): ToolSigns(".prettierrc* prettier.config.*", "prettier"),
    ("biome *",): ToolSigns("biome.json biome.jsonc", "biomejs"),
    ("oxfmt *",): ToolSigns(".oxfmtrc*", "oxfmt"),
    ("dprint fmt *",): ToolSigns("dprint.json", "dprint"),
    ("eslint *--fix*",): ToolSigns(".eslintrc* eslint.config.*", "eslint"),
    ("deno fmt *",): ToolSigns("deno.json deno.jsonc"),
    ("ruff format *", "ruff check *--fix*"): ToolSigns("ruff.toml .ruff.toml", "ruff"),
    ("black *",): ToolSigns(word="black"),
    ("isort *",): ToolSigns(".isort.cfg", "isort"),
    ("gofmt *", "go fmt *", "goimports *"): ToolSigns("go.mod"),
    ("gofumpt *",): ToolSigns(word="gofumpt"),
    ("cargo fmt *", "rustfmt *"): ToolSigns("Cargo.toml"),
    ("rubocop *",): ToolSigns(".rubocop.yml", "rubocop"),
    ("php-cs-fixer fix *",): ToolSigns(".php-cs-fixer*.php", "php-cs-fixer"),
    ("pint *",): ToolSigns("pint.json", "laravel/pint"),
    ("dotnet format *",): ToolSigns("*.csproj"),
    ("gradlew *spotlessApply*",): ToolSigns(word="com.diffplug.spotless"),
    ("mvn* *spotless:apply*",): ToolSigns(word="spotless-maven-plugin"),
    ("clang-format *",): ToolSigns(".clang-format"),
    ("dart format *",): ToolSigns("pubspec.yaml"),
    ("mix format *",): ToolSigns("mix.exs"),
    ("terraform fmt *",): ToolSigns("*.tf"),
}


def formatters(inventory: Inventory) -> list[str]:
    """Return patterns for the formatters that the repository uses."""
    return [command for commands, signs in _FORMATTERS.items() if inventory.uses(signs) for command in commands]
