import pytest
from ansible.module_utils.pve_pci import Device, mismatch

CARD = {"mapping": "t4", "path": "0000:01:00.0", "id": "10de:1eb8", "subsystem_id": "10de:12a2", "iommu_group": 14}


def problem(*, offered, mapped, reserved=False):
    device = Device(CARD["path"], CARD["id"], CARD["subsystem_id"], 14, "0x030200", "TU104", mdev=offered)
    return mismatch(CARD | {"mdev": mapped}, [device], [device] if reserved else [])


@pytest.mark.parametrize("mdev", [True, False])
def test_a_mapping_and_its_card_must_agree_on_mediated_devices(mdev):
    assert problem(offered=mdev, mapped=mdev) is None
    assert ("Set `mdev: true`" if mdev else "offers no mediated devices") in problem(offered=mdev, mapped=not mdev)


def test_a_card_that_vfio_is_about_to_take_will_offer_none():
    assert problem(offered=True, mapped=False, reserved=True) is None
