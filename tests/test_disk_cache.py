import os
import time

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


def offer(cache, key):
    with cache.spare_room(100) as granted:
        if granted:
            cache.write(key, b"a" * 60, b"b" * 40)


def test_spare_room_displaces_only_what_has_been_idle(tmp_path):
    def held_after_offering(keys):
        cache = DiskCache(tmp_path, 2000)
        for key in keys:
            offer(cache, key)
        return [key for key in keys if cache.get(key) == b"a" * 60 + b"b" * 40]

    old, new = ([f"{name} {number}" for number in range(30)] for name in ("old", "new"))
    assert held_after_offering(old) == old[:18]
    assert held_after_offering(new) == []
    for path in tmp_path.rglob("*"):
        os.utime(path, (time.time() - 7200,) * 2)
    assert held_after_offering(new) == new[:18]


def test_room_that_is_promised_counts_as_taken(tmp_path):
    cache = DiskCache(tmp_path, 2000)
    with cache.spare_room(1000) as first, cache.spare_room(1000) as second:
        assert (first, second) == (True, False)


def test_a_folder_that_cannot_be_written_is_no_error(tmp_path):
    (tmp_path / "file").touch()
    cache = DiskCache(tmp_path / "file" / "cache", 2000)
    cache.put("key", b"value")
    offer(cache, "key")
    assert cache.get("key") is None


def test_the_limit_comes_from_the_environment(monkeypatch):
    monkeypatch.setenv("KERAS_ACTION_CACHE_GB", "0")
    shared_cache().put("key", b"value")
    assert shared_cache().get("key") is None
    monkeypatch.setenv("KERAS_ACTION_CACHE_GB", "5 GB")
    with pytest.raises(ka.UsageError, match="set it to a number"):
        shared_cache()
