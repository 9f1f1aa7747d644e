from contextlib import closing

from vincent.store.database import Store


def test_a_synced_commit_goes_past_the_drive_s_cache_on_macos(tmp_path):
    with closing(Store(tmp_path / "vincent.db")) as store, store.write() as tx:
        assert tx.execute("PRAGMA fullfsync").fetchone()[0] == 1
