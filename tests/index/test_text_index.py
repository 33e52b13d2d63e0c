from pi_lsp.errors import Refusal
from pi_lsp.index import TextIndex
from pi_lsp.text import File

PAGES = {f"p{n}.md": f"common word{n}" for n in range(60)}


def search(folder, pages, word, unsaved=(), version="1"):
    """The pages that hold a word, those that had to be read, and the warnings."""
    reads = []

    def read(path):
        reads.append(path)
        if pages[path] is None:
            raise Refusal(f"{path} is unreadable.")
        return File(path, pages[path])

    index = TextIndex(folder, version, lambda file: {"body": file.text})
    stamps = {path: (1, len(text or "")) for path, text in pages.items()}
    view = index.view(stamps, read, {file.path: file for file in unsaved})
    return sorted(view.paths[doc] for doc in view.postings("body", word).docs), reads, view.warnings


def test_only_changed_files_are_read_again(tmp_path):
    assert search(tmp_path / "c", PAGES, "word7") == (["p7.md"], sorted(PAGES), ())
    changed = PAGES | {"p7.md": "novel", "bad.md": None}
    expected = (["p7.md"], ["bad.md", "p7.md"], ("bad.md is unreadable.",))
    assert search(tmp_path / "c", changed, "novel") == expected
    assert search(tmp_path / "c", PAGES, "novel", version="2")[1] == sorted(PAGES)


def test_an_open_file_hides_the_saved_one(tmp_path):
    unsaved = [File("p7.md", "draft"), File("new.md", "word7")]
    assert search(tmp_path / "c", PAGES, "word7", unsaved)[0] == ["new.md"]
