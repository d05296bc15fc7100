import pytest

import keras_action as ka
from keras_action.disk_cache import DiskCache, shared_cache

pytestmark = pytest.mark.any_backend


def test_it_stays_within_its_limit_and_keeps_what_is_used(tmp_path):
    cache = DiskCache(tmp_path, 2000)
    cache.put("favourite", b"f" * 100)
    for number in range(60):
        cache.put(str(number), bytes([number]) * 100)
        assert cache.get("favourite") == b"f" * 100
        assert sum(path.stat().st_size for path in tmp_path.rglob("*") if path.is_file()) <= 2000
    assert (cache.get("0"), cache.get("59")) == (None, bytes([59]) * 100)


def test_a_folder_that_cannot_be_written_is_no_error(tmp_path):
    (tmp_path / "file").touch()
    cache = DiskCache(tmp_path / "file" / "cache", 2000)
    cache.put("key", b"value")
    assert cache.get("key") is None


def test_the_limit_comes_from_the_environment(monkeypatch):
    monkeypatch.setenv("KERAS_ACTION_CACHE_GB", "0")
    shared_cache().put("key", b"value")
    assert shared_cache().get("key") is None
    monkeypatch.setenv("KERAS_ACTION_CACHE_GB", "5 GB")
    with pytest.raises(ka.UsageError, match="set it to a number"):
        shared_cache()
