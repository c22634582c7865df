import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ramify.improve.export.redaction import Redactor

TAIL = "Zx9Qw8Er7Ty6Ui5Op4As3Df2Gh1Jk0LmNbVc"
PEM = "-----BEGIN RSA " + "PRIVATE KEY-----\n{}\n"
SECRETS = [
    *(
        ("use {} here", f"{start}{TAIL}")
        for start in ("sk-", "sk-ant-api03-", "ghp_", "hf_", "xoxb-", "sk_live_")
    ),
    ("id {}", "AKIA" + "IOSFODNN7EXAMPLE"),
    ("DB_PASSWORD={}", "Xk&9f(Lm;2Qz7"),
    *((f"{name}={{}}", "9f8e" * 8) for name in ("AZURE_OPENAI_KEY", "SECRET_KEY_BASE")),
    *((f'{start} "{{}}"', "Hunter2xyz9") for start in ("password  =", "api_key: str =")),
    ("key\n{}", "AIza" + TAIL[:35]),
    ("{}", "eyJhbGciOiJIUzI1NiJ9" + ".eyJzdWIiOiIxIn0.c2ln"),
    ("postgresql://ann:{}@db.example/shop", "plain"),
    ("redis://:{}@cache:6379", "p@ss/word"),
    ("https://example.test/x?page=2&api_key={}&b=1", "abcdefgh"),
    ("curl -H 'Authorization: Bearer {}'", "abcdefgh"),
    ("Authorization: Basic {}", "YW5uOnB3"),
    ("Cookie: {}", "session=abc; theme=dark"),
    (PEM + "-----END RSA PRIVATE KEY-----", TAIL),
    (PEM, TAIL),
    ("export DB_PASSWORD={}", "letmein"),
    ("Server=x;Pwd={};", "letmein"),
    ("aws_secret_access_key = {}", "wJalrXUtnFEMI/K7MDENG"),
    ("My password is {}.", "hunter22"),
    ("connect(password='{}')", "open sesame"),
    ('{{"clientSecret": "{}"}}', "open sesame"),
    ('cut off: {{"api_key": "{}", "a', "opensesame"),
    ("login --token {}", "abc123def"),
]
ORDINARY = [
    "commit 9fceb02d0ae598e95dc970b74767f19372d61af8, sha256:" + "ab12" * 16,
    "123e4567-e89b-12d3-a456-426614174000",
    "The password is wrong. The secret: kindness. He was the bearer of bad tidings.",
    "A task-oriented-dialogue-system-for-2024 and sk-learn-compatible-estimators-only",
    "http://localhost:8000/a?mail=ann@example.test and git@example.test:a/b.git",
    "token = next(tokens); max_tokens=1024; login(password=None)",
    '{"key": "colour", "max_tokens": 5, "author": "Ann",  "password": {"type": "string"}}',
    "CREATE TABLE users (id INT PRIMARY KEY, password TEXT)",
]


@pytest.mark.parametrize(("setting", "secret"), SECRETS)
def test_a_secret_is_hidden_in_text_and_inside_encoded_arguments(setting, secret):
    text, redactor = setting.format(secret), Redactor({})
    assert secret not in redactor.redacted(text)
    arguments = redactor.redacted({"arguments": json.dumps({"note": [text]})})["arguments"]
    assert secret not in json.loads(arguments)["note"][0]
    assert secret not in redactor.redacted(f"It sent {json.dumps(text)}")


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_text_stays_as_it_is(text):
    assert Redactor({}).redacted(text) == text


def test_only_variables_that_look_secret_are_hidden():
    plain = {
        "PWD": "/home/ann",
        "KEYBOARD": "dvorak",
        "USER": "annabel",
        "SSH_KEY": "/home/ann/id",
        "MAX_TOKEN": "9",
    }
    secret = {"OPENAI_API_KEY": 'odd "value"', "DATABASE_URL": "mysql://ann:pa55word@db/shop"}
    record = {
        "text": " ".join(plain.values()),
        "leaks": ['odd "value"', json.dumps(['odd "value"']), "pa55word"],
    }
    hidden = ["[hidden secret]", '["[hidden secret]"]', "[hidden secret]"]
    assert Redactor(plain | secret).redacted(record) == {"text": record["text"], "leaks": hidden}


@given(st.text(), st.text())
@settings(derandomize=True, deadline=None)
def test_encoded_arguments_stay_json_and_keep_no_key(before, password):
    arguments = json.dumps({"a": f"{before} ghp_{TAIL}", "password": password})
    cleaned = json.loads(Redactor({}).redacted(arguments))
    assert TAIL not in cleaned["a"]
    assert cleaned["password"] == "[hidden secret]" * bool(password)
