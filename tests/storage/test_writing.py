import pytest

from swarmsift.storage.writing import replacing, write_text


def test_a_file_never_takes_the_place_of_a_folder(tmp_path):
    kept = tmp_path / "roc.svg" / "mine.txt"
    kept.parent.mkdir()
    kept.write_text("mine")
    with pytest.raises(IsADirectoryError):
        write_text(kept.parent, "figure")
    assert kept.read_text() == "mine"


def test_a_folder_is_replaced_whole(tmp_path):
    for name in ("old", "new"):
        with replacing(tmp_path / "model") as draft:
            draft.mkdir()
            (draft / name).touch()
    assert [path.name for path in tmp_path.rglob("*")] == ["model", "new"]
