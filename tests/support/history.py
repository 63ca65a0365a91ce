"""A long, made-up past for an SQLite store, written in bulk. It is seeded, and ends now."""

import time

import numpy as np

from edge.store.cameras import save_camera
from edge.store.layouts import revise_order
from edge.store.tallies import DAY_S, HOUR_S, MINUTE_S, QUARTER_S
from tests.support.reports import layout, shape_id

CAMERAS = {"Road": 0.7, "Gate": 0.2, "Yard": 0.1}  # with their shares of the events
LINE, ZONE = "Crossing", "Bay"
CLASSES = {"car": 0.6, "person": 0.2, "truck": 0.1, "bicycle": 0.06, "bus": 0.0399, "dog": 0.0001}


def write_history(store, days, events):
    """Each event crosses its camera's line, and every third stays in its zone too."""
    now_s, random = time.time(), np.random.default_rng(0)
    minutes_s = np.arange(now_s - days * DAY_S, now_s - MINUTE_S, MINUTE_S).astype(int)
    minutes_s -= minutes_s % MINUTE_S
    hour_draw = random.random(24 * days + 2)[minutes_s // HOUR_S - minutes_s[0] // HOUR_S]
    minutes_s, dark = minutes_s[hour_draw > 0.02], hour_draw[hour_draw > 0.02] < 0.05
    for name in CAMERAS:
        save_camera(store, name, {})
        revise_order(store, name, layout=layout([LINE], [ZONE]))
    shapes = [[shape_id(store, shape, name) for shape in (LINE, ZONE)] for name in CAMERAS]
    with store.begin() as connection:
        sql = connection.connection.cursor()
        sql.execute("PRAGMA cache_size = -500000")
        for run, name in enumerate(CAMERAS, 1):
            sql.execute("INSERT INTO runs VALUES (?, ?, 'past', 0, 0)", (run, name))
            cause = np.where(dark, "It is too dark to see every object", None)
            mark = np.where(dark, "degraded", "good")
            _insert(sql, "minutes", name, minutes_s, MINUTE_S, cause, True, mark, 1, 1)
        _write_events(sql, random, minutes_s, events, np.array(shapes))
        _write_tallies(sql)
        _write_the_rest(sql, random, now_s, days)
    store.dispose()  # and with it the large cache


def _insert(sql, table, *columns):
    rows = zip(*(column.tolist() for column in np.broadcast_arrays(*columns)), strict=True)
    sql.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})", rows)


def _write_events(sql, random, minutes_s, count, shapes):
    def draw(shares):
        return random.choice(len(shares), count, p=list(shares.values()))

    hour = minutes_s % DAY_S / HOUR_S
    traffic = 0.05 + sum(np.exp(-(((hour - peak) / 2.5) ** 2)) for peak in (8, 13, 17))
    start_s = random.choice(minutes_s, count, p=traffic / traffic.sum())
    start_s = np.sort(start_s + random.random(count) * 58)
    ids, camera, length_s = np.arange(1, count + 1), draw(CAMERAS), 2 + random.random(count) * 9
    names, classes = np.array([*CAMERAS], object), np.array([*CLASSES], object)[draw(CLASSES)]
    whose = ids, camera + 1, ids, names[camera], classes
    _insert(sql, "events", *whose, 0.9, start_s, start_s + length_s, False, True)
    ways = np.array(["forward", "backward"], object)[random.integers(2, size=count)]
    _insert(
        sql, "passages", None, ids, shapes[camera, 0], start_s, classes, start_s + 1, ways, None
    )
    stays = ids, shapes[camera, 1], start_s, classes, start_s + 1
    _insert(sql, "passages", None, *(column[::3] for column in stays), None, length_s[::3] - 1)


def _write_tallies(sql):
    sql.execute(
        f"""INSERT INTO tallies SELECT shape_id, {QUARTER_S},
        CAST(at_s / {QUARTER_S} AS INTEGER) * {QUARTER_S} AS quarter, class_name,
        total(direction = 'forward'), total(direction = 'backward'), count(dwell_s),
        total(dwell_s), total(dwell_s), 0, 0 FROM passages NOT INDEXED GROUP BY 1, 3, 4"""
    )
    sql.execute(
        f"""INSERT INTO tallies SELECT id, {QUARTER_S}, quarter, '', 0, 0, 0, 0, 0, good, degraded
        FROM (SELECT camera, start_s - start_s % {QUARTER_S} AS quarter,
            sum(mark = 'good') AS good, sum(mark = 'degraded') AS degraded
            FROM minutes GROUP BY 1, 2) JOIN shapes USING (camera)"""
    )
    sql.execute(
        f"""INSERT INTO tallies SELECT shape_id, {HOUR_S}, start_s - start_s % {HOUR_S}, class_name,
        sum(forward), sum(backward), sum(visits), sum(dwell_s), sum(occupied_s), sum(good),
        sum(degraded) FROM tallies GROUP BY 1, 3, 4"""
    )


def _write_the_rest(sql, random, now_s, days):
    """Rows of every other kind that grows with time. Pictures have rows, but no files."""

    def times_s(a_day, days=days):
        return now_s - np.sort(random.random(int(a_day * days)))[::-1] * days * DAY_S

    sql.execute(
        "INSERT INTO snapshots SELECT id, 1, start_s, end_s, '[0.2, 0.2, 0.8, 0.8]' FROM events "
        "WHERE start_s > ?",
        (now_s - 7 * DAY_S,),
    )
    policy = "The policy is learned, with alpha 2 and beta 1."
    _insert(sql, "changes", None, times_s(3), "Road", "policy", policy)
    erased_s = times_s(1)
    _insert(sql, "erasures", None, erased_s, erased_s + 1, erased_s + 2, True)
    _insert(sql, "learning_rounds", None, times_s(5), 30, 1, None, "{}", '{"Road": 0.5}')
    for name in CAMERAS:
        _insert(sql, "moments", None, name, times_s(10_000, days / 52), 1, 20_000, True)
    made_s = times_s(72, days / 52)
    tokens = [f"{number:032x}" for number in range(len(made_s))]
    span = made_s - HOUR_S, made_s
    state = 60, True, "ready", None
    _insert(sql, "summaries", None, tokens, None, "[]", *span, *state, *span, 60, 10**6, "[]")
