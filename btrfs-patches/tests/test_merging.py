"""With no program to help it, the kernel keeps its index small, and whole through power cuts."""

from guest import FULL, TESTS, Guest
from harness import MIB


def test_the_size_stays_level(um, tmp_path, seed):
    guest = Guest.on_new_volume(um, tmp_path, size=2048 * MIB)
    numbers = list(map(int, guest.scene("steady_churn", 1000 if FULL else 450, seed)))
    stored, index = numbers[0::2], numbers[1::2]
    print(f"at most {max(stored):,} bytes, of which the index {max(index):,}")
    assert max(stored[-100:]) <= 1.15 * max(stored[:-100]) < 1.5 * MIB
    assert 0 < max(index[-100:]) <= 1.5 * max(index[:-100])
    # What the counters say is all that there is.
    assert abs(guest.item_bytes() - stored[-1]) < MIB / 2
    guest.check(seeded=True)


def test_a_balance_leaves_one_record_for_all_the_snapshots(guest):
    guest.scene("a_balance_among_snapshots")


def test_power_cuts_in_long_merges(um, tmp_path, rng):
    """One that falls between two merges is checked too, but does not count."""
    guest = Guest.on_new_volume(um, tmp_path, size=8192 * MIB)
    wanted, unfinished = 10 if FULL else 1, 0
    for _ in range(10 * wanted):
        scene = ("/usr/bin/python3", TESTS / "scenes.py", "long_merges", rng.getrandbits(32))
        guest.cut_power(rng.randint(1, 2), rng.uniform(0, 0.2), *scene)
        unfinished += guest.is_merging()
        assert guest.audit(100)[1] == 0
        if unfinished == wanted:
            break
    assert unfinished == wanted
    assert guest.shell(f"/usr/bin/python3 {TESTS}/lookups.py 100")[1] == "0"
    guest.fsck()
