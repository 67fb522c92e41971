"""Finds the secret values in an env file, a key file or a configuration file, and masks them in other text.

Masking an ordinary word such as `postgres` would garble every later output, so only unmistakable values count.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

_MIN_LENGTH = 8
_ENV_FILE = re.compile(r"\.env(?:[-_.].+|rc)?|.+\.env|\.dev\.vars(?:\..+)?|\.flaskenv")
_CONFIG_FILE = re.compile(r"\.?[^.]+|.+\.(?:json|ya?ml|toml|ini|cfg|conf|properties|tfvars|pem|key|p8|txt)")

# A quoted value of an env file may span lines. A bare one ends at a comment.
_ENV_ASSIGNMENT = re.compile(
    r"""(?m)^[ \t]*(?:export[ \t]+)?(?P<key>[A-Za-z_][\w.-]{0,99})[ \t]*=[ \t]*"""
    r"""(?:"(?P<double>(?:[^"\\]|\\.)*+)"|'(?P<single>[^']*+)'|(?P<bare>(?:(?![ \t]#).)*+))"""
)
_CONFIG_ASSIGNMENT = re.compile(
    r"""(?<![\w.-])(?P<key>[\w.-]{1,100}+)["']?[ \t]*[=:][ \t]*"""
    r"""(?:"(?P<double>(?:[^"\\\n]|\\.)*+)"|'(?P<single>[^'\n]*+)'|(?P<bare>[^\s,{\[]++))"""
)
_PEM_BLOCK = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(.*?)(?:-----END|\Z)", re.DOTALL)
_PEM_LINE = re.compile(r"[A-Za-z0-9+/=]{20,}")
# A password inside a URL, inside the address of Go's MySQL driver, or among the settings of a connection string.
_EMBEDDED_SECRET = re.compile(
    r"://[^\s/:@]*:([^\s/]+)(?=@)|^[\w.-]+:(\S+)(?=@(?:tcp|unix)\()"
    r"|(?i:password|pwd|secret|token|key)=([^\s;&\"']+)"
)
_LONG_WORD = re.compile(r"[A-Za-z0-9]{16,}")

_SECRET_KEY = re.compile(r"secret|token|passw|passphrase|credential|(?:key|pass|pwd|pw|salt|auth|cookie)s?(?![a-z])")
# Keys such as TOKEN_URL and NEXT_PUBLIC_MAPS_KEY describe a secret, or are sent to browsers anyway.
_PUBLIC_KEY = re.compile(r"public|publishable")
_DESCRIPTIVE_KEY = re.compile(
    r"(?:url|uri|host|domain|endpoint|file|path|dir|name|user|email|type|mode|method|provider|algorithm|header"
    r"|prefix|scopes?|region|issuer|audience|enabled|ttl|length|timeout|expiry|expires_in|lifetime)$"
)
_COMMON_VALUES = frozenset(
    "true false yes no on off none null nil undefined enabled disabled required optional default local localhost "
    "dev development test testing staging prod production example dummy placeholder changeme change-me change_me todo "
    "secret password pass admin root user guest postgres postgresql mysql redis rabbitmq minioadmin keycloak".split()
)
_NOT_A_LITERAL = re.compile(r"\$[{(A-Z].*|<.*>|(?:\.{1,2}|~)/.*|/[a-z0-9_./-]*|[\d.]{1,11}[a-z]{0,2}", re.DOTALL)


class Secret(NamedTuple):
    text: str  # what is looked for
    name: str  # the key that it is stored under
    prefix: str = ""  # the start of `text` that is left in place

    @property
    def looks_random(self) -> bool:
        return _looks_random(self.text)

    @property
    def replacement(self) -> str:
        return f"{self.prefix}[hidden by Guards: {self.name}]"


class _KeyValue(NamedTuple):
    key: str
    value: str
    lead: str  # the text from the key to the value, as the file spells it


def is_env_file(name: str) -> bool:
    return _ENV_FILE.fullmatch(name) is not None


def may_hold_secrets(name: str) -> bool:
    """Whether `find_secrets` understands a file of this name."""
    return is_env_file(name) or _CONFIG_FILE.fullmatch(name) is not None


def parse_env(text: str) -> dict[str, str]:
    """Return the variables that an env file sets. A private key is put on one line, or its last would look like one."""
    return {each.key: each.value for each in _settings(_PEM_BLOCK.sub(_on_one_line, text), _ENV_ASSIGNMENT)}


def _on_one_line(block: re.Match[str]) -> str:
    return "".join(_pem_lines(block[1])).replace("=", "")


def find_secrets(name: str, text: str, public_values: Collection[str] = ()) -> list[Secret]:
    """Return the secrets in a file. `public_values` are known to be none, such as those of `.env.example`."""
    secrets = [Secret(line, "private key") for block in _PEM_BLOCK.findall(text) for line in _pem_lines(block)]
    syntax = _ENV_ASSIGNMENT if is_env_file(name) else _CONFIG_ASSIGNMENT
    settings = list(_settings(_PEM_BLOCK.sub("", text), syntax))
    # A development password often repeats the user's or the project's name.
    names = {each.value for each in settings if not _is_secret_key(each.key) and not _looks_random(each.value)}
    for setting in settings:
        if setting.value not in public_values:
            secrets += _secrets_of(setting, names, trusts_looks=is_env_file(name))
    return secrets


def mask(text: str, secrets: Sequence[Secret]) -> str:
    """Return `text` with each secret replaced by its name."""
    found = {secret.text: secret.replacement for secret in secrets if secret.text in text}
    if not found:
        return text
    longest_first = sorted(found, key=len, reverse=True)
    return re.sub("|".join(map(re.escape, longest_first)), lambda match: found[match[0]], text)


def _settings(text: str, syntax: re.Pattern[str]) -> Iterator[_KeyValue]:
    for match in syntax.finditer(text):
        group = match.lastgroup or "bare"
        yield _KeyValue(match["key"], match[group].strip(), text[match.start("key") : match.start(group)])


def _pem_lines(block: str) -> list[str]:
    """Return a key's lines of base64. In JSON and env files their line breaks are spelled `\\n`."""
    return _PEM_LINE.findall(block.replace("\\n", "\n"))


def _secrets_of(setting: _KeyValue, names: Collection[str], trusts_looks: bool) -> Iterator[Secret]:
    key, value, lead = setting
    if _PUBLIC_KEY.search(key.lower()):
        return
    embedded = list(_EMBEDDED_SECRET.finditer(value))
    for match in embedded:
        part = "".join(match.groups(""))
        yield from _if_unmistakable(part, key, [match[0].removesuffix(part)], names)
    is_url_with_password = any(match[1] for match in embedded)
    if not is_url_with_password and (_is_secret_key(key) or (trusts_looks and _looks_random(value))):
        yield from _if_unmistakable(value, key, [lead, f"{key}="], names)


def _if_unmistakable(value: str, key: str, leads: list[str], names: Collection[str]) -> Iterator[Secret]:
    """Yield what to mask for a value. `leads` are the texts that may stand right before it."""
    if not value or value.lower() in _COMMON_VALUES or _NOT_A_LITERAL.fullmatch(value):
        return
    if len(value) >= _MIN_LENGTH and value not in names:
        yield Secret(value, key)
    else:  # too ordinary to mask everywhere, but certain where it follows its key
        yield from (Secret(each + value, key, each) for each in leads)


def _is_secret_key(key: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", key).lower()
    return bool(_SECRET_KEY.search(words)) and not _DESCRIPTIVE_KEY.search(words)


def _looks_random(value: str) -> bool:
    return any(not word.isalpha() and not word.isdigit() for word in _LONG_WORD.findall(value))
