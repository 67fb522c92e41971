import pytest

from guards.core.secret_values import find_secrets, mask, parse_env

PEM_LINE = "bWFkZSB1cCBmb3IgdGhlc2UgdGVzdHMsIG5vIHJlYWwga2V5"
PEM = f"-----BEGIN PRIVATE KEY-----\n{PEM_LINE}\nbWFkZSB1cA==\n-----END PRIVATE KEY-----"


@pytest.mark.parametrize(
    ("name", "text", "secret"),
    [
        (".env", "API_KEY=made-up-value # note", "made-up-value"),
        (".env", "export DB_PASS = 'made up#value'", "made up#value"),
        ("prod.env", 'A=1\nJWT_SECRET="supersecret"\n', "supersecret"),
        (".env", "STRIPE=sk_made0up1made2up3made4up", "sk_made0up1made2up3made4up"),
        (".env", "DATABASE_URL=postgres://app:made-up-pw@db/app", "made-up-pw"),
        (".env", "DB_PASSWORD=hunter2", "DB_PASSWORD=hunter2"),
        (".env", "DATABASE_URL=postgres://app:abc@db/app", "://app:abc"),
        (".env", "DB_URL=jdbc:postgresql://db/app?user=a&password=made-up-pw&ssl=1", "made-up-pw"),
        (".env", "Default=Server=db;User Id=sa;Password=made-up-pw;", "made-up-pw"),
        (".env", 'DSN="host=db password=made-up-pw dbname=app"', "made-up-pw"),
        (".env", "DSN=app:made-up-pw@tcp(db:3306)/app", "made-up-pw"),
        (".env", "FEED_URL=https://a:made-up-pw@example.invalid/?api_key=made-up-value", "made-up-value"),
        (".env", "API_SECRET=made:up@value", "made:up@value"),
        (".env", f'KEY="{PEM}"', PEM_LINE),
        ("server.pem", PEM, PEM_LINE),
        ("account.json", '{"private_key": "' + PEM.replace("\n", "\\n") + '"}', PEM_LINE),
        ("account.json", '{"id": "x", "clientSecret": "made-up-value"}', "made-up-value"),
        ("secrets.yaml", "db:\n  password: made-up-value\n", "made-up-value"),
        (".npmrc", "//example.invalid/:_authToken=made-up-value", "made-up-value"),
    ],
)
def test_a_secret_is_masked(name, text, secret):
    masked = mask(f"before {secret} after", find_secrets(name, text))
    assert secret not in masked and masked.startswith("before ") and masked.endswith("] after")


@pytest.mark.parametrize(
    "line",
    [
        "DEBUG=true",
        "USE_AUTH=true",
        "NODE_ENV=development",
        "DB_PASSWORD=postgres",
        "AUTH_PROVIDER=firebase",
        "TOKEN_URL=https://example.invalid/oauth/token",
        "MAX_TOKENS=100000000",
        "MODEL=claude-3-5-sonnet-20241022",
        "SSH_KEY=/home/me/.ssh/id_rsa",
        "SECRET_KEY=${OTHER_VARIABLE}",
        "NEXT_PUBLIC_KEY=made0up1made2up3made4up",
        "SECRET_KEY=from-the-example",
        "API_KEY=",
        "CONTACT=mailto:somebody@example.invalid",
        "DSN=host=db;password=${DB_PASSWORD};token_ttl=100000000",
    ],
)
def test_an_ordinary_value_is_left_alone(line):
    assert mask(line, find_secrets(".env", line, {"from-the-example"})) == line


def test_a_password_that_is_also_a_name_is_masked_only_after_its_key():
    secrets = find_secrets(".env", "DB_USER=bookshop\nDB_PASSWORD=bookshop\n")
    assert (
        mask("bookshop/a.py DB_PASSWORD=bookshop", secrets)
        == "bookshop/a.py DB_PASSWORD=[hidden by Guards: DB_PASSWORD]"
    )


def test_no_part_of_a_value_is_taken_for_a_key_name():
    assert list(parse_env(f'# C=1\nA="x\nnot_a_key=y"\nexport B={PEM}\n')) == ["A", "B"]
