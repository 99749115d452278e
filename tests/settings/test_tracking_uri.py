import pytest

from swarmsift.settings.tracking_uri import with_store, without_password


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("postgresql://me:p@ss:w/rd@db/mlflow", "postgresql://me@db/mlflow"),
        ("postgresql://db:5432/mlflow?user=me&password=x&a=1", "postgresql://db:5432/mlflow?user=me&password=&a=1"),
        ("http://host:5000/path", "http://host:5000/path"),
        ("https://me:p@ss@host/path", "https://host/path"),
        ("https://token@host", "https://host"),
        ("sqlite:////home/a@b/mlflow.db", "sqlite:////home/a@b/mlflow.db"),
    ],
)
def test_passwords_are_removed_from_a_uri(given, expected):
    assert without_password(given) == expected


def test_leave_to_send_the_model_does_not_carry_over_to_another_store():
    assert "log_model" not in with_store({"tracking_uri": "http://me:secret@ours"}, "http://ours")
    assert with_store({"tracking_uri": "http://theirs", "log_model": None}, "http://ours")["log_model"] is False
    assert with_store({"tracking_uri": "http://theirs", "log_model": True}, "http://ours")["log_model"] is True
