from hypothesis import given
from hypothesis import strategies as st

from dashboard.viewers import PATIENCE_S, Viewers


class Browser:
    def __init__(self, viewers, name, *channels):
        self.got, self.owed = [], []
        viewers.join(name, self._receive)
        viewers.subscribe(name, channels)

    def catch_up(self):
        while self.owed:
            self.owed.pop()()

    def _receive(self, _, message, acknowledge):
        self.got.append(message)
        self.owed.append(acknowledge)


@given(st.lists(st.booleans(), min_size=1))
def test_a_slow_browser_skips_to_the_newest_and_holds_up_nobody(awake):
    viewers = Viewers()
    slow, quick = Browser(viewers, "slow", "a"), Browser(viewers, "quick", "a")
    for number, is_awake in enumerate(awake):
        viewers.publish("a", number)
        quick.catch_up()
        assert len(slow.owed) == 1
        if is_awake:
            slow.catch_up()
    slow.catch_up()
    assert quick.got == list(range(len(awake)))
    assert slow.got == sorted(set(slow.got))
    assert slow.got[-1] == len(awake) - 1
    assert len(slow.got) + viewers.dropped == len(awake)


def test_a_frozen_browser_does_not_count_as_watching():
    now_s = 0
    viewers = Viewers(lambda: now_s)
    browser = Browser(viewers, "one", "a")
    viewers.publish("a", 1)
    assert (viewers.watched("a"), viewers.watched("b")) == (True, False)
    now_s = PATIENCE_S
    assert not viewers.watched("a")
    browser.catch_up()
    assert viewers.watched("a")
    viewers.leave("one")
    assert not viewers.watched("a")


def test_only_kept_messages_reach_a_later_subscriber():
    viewers = Viewers()
    viewers.publish("a", "kept", keep=True)
    viewers.publish("b", "gone")
    assert Browser(viewers, "one", "a", "b").got == ["kept"]
