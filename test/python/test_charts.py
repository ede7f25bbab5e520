import json

from charts_secrets import charts_filled, charts_hidden, charts_problems

TOKEN = {"$env": "TOKEN", "pattern": r"\s*\S+=(\S+)\s*"}


def test_a_secret_is_filled_in_whole_at_any_depth(monkeypatch):
    monkeypatch.setenv("KEY", ' two\n"lines" {{ é }}\n')
    values = {"a": [{"b": {"$env": "KEY"}}], "file": {"$json": {"c": {"$env": "KEY"}}, "prefix": "#\n"}, "n": 1}
    filled = charts_filled(values)
    assert filled["a"] == [{"b": ' two\n"lines" {{ é }}\n'}]
    assert json.loads(filled["file"].removeprefix("#\n")) == {"c": filled["a"][0]["b"]}
    assert charts_hidden(values) == [filled["a"][0]["b"]] * 2


def test_a_digest_follows_the_secret(monkeypatch):
    digests = set()
    for value in ("id=one", "id=one\n", "id=two"):
        monkeypatch.setenv("TOKEN", value)
        digests.add(charts_filled({"$digest": {"token": TOKEN}}))
    assert len(digests) == 2


def test_problems_name_the_variable_and_not_its_value(monkeypatch):
    monkeypatch.setenv("TOKEN", "only-half")
    assert charts_problems([TOKEN, {"a": {"$env": "ABSENT"}}]) == [
        "ABSENT is not set.",
        "TOKEN is not a token of the expected form.",
    ]
