import numpy as np
import pytest

from common.errors import TandemError
from lab.labels import read_boxes, read_detections, read_labels
from lab.scoring import score

CLEAN = "1,-1,10,20,30,40,0.9,3,-1,-1\n2,-1,11.5,20,30,40,0.6,1,-1,-1\n"


def written(path, text):
    path.write_bytes(text.encode())
    return path


def scored(tmp_path, shown, true, ignored=""):
    labels = read_labels(written(tmp_path / "gt", true), written(tmp_path / "ignore", ignored))
    return score(read_boxes(written(tmp_path / "shown", shown)), labels)


def test_a_false_box_costs_live_accuracy_but_not_the_papers_miou(tmp_path):
    result = scored(tmp_path, "1,1,0,0,10,20\n1,2,50,50,10,10", "1,1,0,0,10,10,1,1,-1")
    assert (result.accuracy, result.miou) == (0.25, 0.5)


@pytest.mark.parametrize(
    "unscored", ["50,50,10,10,0,1,1", "50,50,10,10,1,1,0.2", "50,50,10,7,1,1,1"]
)
def test_a_box_on_an_unscored_object_is_excused(tmp_path, unscored):
    result = scored(
        tmp_path, "1,1,0,0,10,10\n1,2,50,50,10,10", f"1,1,0,0,10,10,1,1,1\n1,2,{unscored}"
    )
    assert result.accuracy == 1


def test_an_ignored_region_excuses_only_boxes_that_match_nothing(tmp_path):
    result = scored(tmp_path, "1,1,0,0,10,10\n1,2,50,50,10,10", "1,1,0,0,10,10,1,1,1", "0,0,99,99")
    assert (result.matched_iou, result.boxes) == (1, 1)


def test_frames_with_only_true_or_only_shown_boxes_count(tmp_path):
    result = scored(tmp_path, "1,1,0,0,10,10\n3,1,0,0,10,10", "1,1,0,0,10,10\n2,1,0,0,10,10")
    assert result.accuracy == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "Frame,ID,Left,Top,Width,Height,Score,Class\n\n" + CLEAN + ",,,\n",
        "sep=;\n# a comment\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
    ],
)
def test_files_as_people_save_them_read_like_clean_ones(tmp_path, text):
    found = read_detections(written(tmp_path / "det.txt", text))
    assert np.array_equal(found[2].boxes, [[11.5, 20, 41.5, 60]])
    assert (found[1].scores.tolist(), found[1].classes.tolist()) == ([0.9], [3])


@pytest.mark.parametrize(
    ("row", "complaint"),
    [
        ("0,-1,1,1,1,1,1,1", "line 3: frames are whole numbers from 1"),
        ("3,-1,1,1,nan,1,1,1", "line 3: expected at least"),
        ("3,-1,1,1", "line 3: expected at least"),
        ("3,-1,1,1,-4,1,1,1", "line 3: .* negative"),
        ("3;-1;1,5;1;4;1;0,9;1", "line 3: write decimals with a point"),
        ("3 -1 1,5 1 4 1 0,9 1", "line 3: write decimals with a point"),
        ('3,-1,"1,5",1,4,1,"0,9",1', "line 3: write decimals with a point"),
        ('3,-1,"1,124.00",1,4,1,0.9,1', "line 3: .* thousands with no comma"),
        ("#DIV/0!,-1,1,1,4,1,1,1", "line 3: expected at least"),
        ("3,-1,1,1,4,1,1,0", "frame 3: 0 is not a COCO id"),
    ],
)
def test_a_bad_row_is_named(tmp_path, row, complaint):
    with pytest.raises(TandemError, match=complaint):
        read_detections(written(tmp_path / "det.txt", CLEAN + row))
