import pytest
from ansible.module_utils.siteform_plan import Failure
from hetzner_snapshot import choose_builder

SOLD = {"cx23": (40, "nbg1 fsn1"), "cpx11": (40, "ash"), "cpx22": (80, "fsn1"), "cax11": (40, "fsn1")}


def builder(users, sold_out=""):
    def kind(name, disk, places):
        locations = [{"name": place, "available": name not in sold_out} for place in places.split()]
        architecture = "arm" if name.startswith("cax") else "x86"
        return {"name": name, "disk": disk, "cores": 2, "architecture": architecture, "locations": locations}

    return choose_builder([kind(name, *offer) for name, offer in SOLD.items()], "x86", users)


def test_takes_the_smallest_disk_that_is_in_stock_anywhere():
    assert builder(["cpx22"]) == ("cx23", "fsn1")
    assert builder(["cpx22"], sold_out="cx23") == ("cpx11", "ash")
    assert builder(["cpx22"], sold_out="cx23 cpx11") == ("cpx22", "fsn1")


@pytest.mark.parametrize("users", [["cpx22", "cx23"], []])
def test_never_takes_a_disk_that_a_server_could_not_boot_from(users):
    with pytest.raises(Failure, match="no x86 server of 40 GB or less"):
        builder(users, sold_out="cx23 cpx11")
