import pytest
from linstor_lvm_filter import REJECTS, with_rejects

OURS = ", ".join(REJECTS)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('global_filter = ["r|/dev/zd.*|"]', f'global_filter = [{OURS}, "r|/dev/zd.*|"]'),
        ('global_filter="a|[x]|"', f'global_filter=[{OURS}, "a|[x]|"]'),
        ("global_filter = [ # none ]\n]", f"global_filter = [{OURS} # none ]\n]"),
        ("# global_filter = []\n", f"# global_filter = []\n\ndevices {{\n\tglobal_filter = [{OURS}]\n}}\n"),
    ],
)
def test_lvm_rejects_drbd_first_and_keeps_its_other_patterns(before, after):
    assert with_rejects(before) == after
    assert with_rejects(after) == after
