from dataclasses import dataclass

from pi_lsp.explore.search import search_code
from pi_lsp.index import Index
from pi_lsp.workspace import Buffers, Workspace


@dataclass
class Asker:
    """Asks the function behind `pi.explore`, for tables of cases that share one index."""

    view: object
    snapshot: object

    @classmethod
    def of(cls, repo, files):
        repo.write(files)
        workspace = Workspace(repo.root, Buffers())
        index, snapshot = Index(workspace), workspace.snapshot()
        try:
            index.build()
            return cls(index.view(snapshot), snapshot)
        finally:
            index.close()

    def __call__(self, query, **options):
        return search_code(self.view, self.snapshot, query, **options)

    def paths(self, query, **options):
        return [hit.path for hit in self(query, **options).hits]

    def place(self, query, **options):
        """The first hit's path, and the text of its line."""
        hit = self(query, **options).hits[0]
        return hit.path, self.line(hit)

    def line(self, hit):
        return self.snapshot.read(hit.path).lines.text(hit.line).strip()
