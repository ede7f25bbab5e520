import pytest
from guest_disk import mounts_at
from guest_keys import with_keys

ANN, BOB, OWN = (f"ssh-ed25519 AAAA{name} {name}@example.org" for name in ("ann", "bob", "own"))


def test_only_a_key_that_an_earlier_run_listed_is_revoked():
    assert with_keys([ANN, "# by hand", OWN], [ANN], [BOB]) == ["# by hand", OWN, BOB]


def test_a_key_is_the_same_under_other_options_and_comments():
    restricted = 'from="10.0.0.1" ssh-ed25519 AAAAann laptop'
    assert with_keys([restricted], [], [ANN]) == [restricted]
    assert with_keys([restricted], [ANN], [BOB]) == [BOB]


def test_a_key_that_is_commented_out_is_added():
    assert with_keys([f"# {ANN}"], [ANN], [ANN]) == [f"# {ANN}", ANN]


@pytest.mark.parametrize(
    ("line", "ours"), [("UUID=1\t/models ext4", True), (" #UUID=1 /models", False), ("a /models/b", False), ("", False)]
)
def test_the_line_of_a_mount_point(line, ours):
    assert mounts_at("/models", line) == ours
