"""`verify`: silent rows for a good index, and a named file for a damaged one."""

from harness import query, refusal, run


def test_a_good_volume_has_no_rows(sample_image):
    assert query("verify", sample_image) == []
    assert "in 6 subvolumes" in run("backref-query", "verify", sample_image).stdout


def test_a_flipped_bit_names_its_file(replay):
    database = replay("".join(f"add 0 {n * n} 1 {n} 0\n" for n in range(1, 20000)) + "cp\ncompact")
    assert "Every checksum is good" in run("backref-query", "verify", database).stdout
    largest = max(database.iterdir(), key=lambda path: path.stat().st_size)
    content = bytearray(largest.read_bytes())
    content[len(content) // 2] ^= 4
    largest.write_bytes(content)
    assert largest.name in refusal("backref-query", "verify", database)
