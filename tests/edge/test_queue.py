from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from edge.queue import FairQueue


def test_a_busy_camera_does_not_delay_a_quiet_one():
    queue = FairQueue()
    for item in "a1", "a2", "a3", "b1":
        queue.put(item[0], item, now_s=0)
    assert [queue.take().item for _ in range(4)] == ["a1", "b1", "a2", "a3"]
    assert queue.take() is None


def test_a_full_queue_drops_the_oldest_of_the_camera_with_most():
    queue = FairQueue(capacity=3)
    for item in "b1", "a1", "a2":
        assert queue.put(item[0], item, now_s=0) == []
    (drop,) = queue.put("c", "c1", now_s=0)
    assert (drop.waiting.item, drop.cause, len(queue)) == ("a1", "queue full", 3)


def test_what_is_too_old_is_dropped():
    queue = FairQueue(longest_wait_s=2)
    queue.put("a", "old", now_s=0)
    queue.put("a", "new", now_s=1)
    (drop,) = queue.expire(now_s=2.5)
    assert (drop.waiting.item, drop.cause, queue.take().item) == ("old", "too old", "new")


@given(cameras=st.integers(2, 20), capacity=st.integers(1, 8))
def test_no_camera_starves_under_overload(cameras, capacity):
    queue, served = FairQueue(capacity, longest_wait_s=0.5), Counter()
    for now_s in range(5 * cameras):
        for camera in range(cameras):
            queue.put(str(camera), None, now_s)
        served[queue.take().camera] += 1
    assert list(served.values()) == [5] * cameras


@given(st.lists(st.tuples(st.sampled_from(["a", "b", "c", None]), st.floats(0, 1))))
def test_each_item_leaves_once_and_none_is_served_late(events):
    queue, now_s, put, left = FairQueue(capacity=4, longest_wait_s=1), 0, [], []
    for item, (camera, pause_s) in enumerate(events):
        now_s += pause_s
        if camera:
            put.append(item)
        drops = queue.put(camera, item, now_s) if camera else queue.expire(now_s)
        left += [drop.waiting.item for drop in drops]
        if not camera and (taken := queue.take()):
            assert now_s - taken.since_s <= 1
            left.append(taken.item)
        assert len(queue) == len(put) - len(left) <= 4
    left += [drop.waiting.item for drop in queue.expire(now_s + 2)]
    assert sorted(left) == put
