import pytest

import breathbench
from breathbench.files.signature import write_signed


@pytest.fixture(scope="module")
def boards():
    return breathbench.leaderboard([breathbench.benchmark("demo", "stft")])


@pytest.mark.parametrize("format", ["table", "markdown", "latex", "csv", "json", "html"])
def test_a_board_is_replaced_but_not_a_document_that_quotes_one(boards, tmp_path, format):
    board, file = breathbench.format_leaderboard(boards, format), tmp_path / "page"
    file.write_text(board, "utf-8")
    write_signed(file, "new")
    assert file.read_text() == "new"
    file.write_text(f"# My notes\n{board}", "utf-8")
    with pytest.raises(breathbench.InputError, match="did not generate it"):
        write_signed(file, "new")
