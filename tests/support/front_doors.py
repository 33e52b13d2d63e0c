"""The import-linter contract that a package is reached only through its `__init__`."""

from importlinter import Contract, ContractCheck, output


def package_of(module):
    return ".".join(module.split(".")[:2])


class FrontDoors(Contract):
    def check(self, graph, verbose):
        ours = [module for module in graph.modules if module.startswith("pi_lsp.")]
        trespasses = [
            (importer, imported)
            for importer in sorted(ours)
            for imported in sorted(graph.find_modules_directly_imported_by(importer))
            if imported.startswith("pi_lsp.")
            and package_of(imported) not in (imported, package_of(importer))
            and not self._is_offered(graph, importer, imported)
        ]
        return ContractCheck(kept=not trespasses, metadata={"trespasses": trespasses})

    def _is_offered(self, graph, importer, module):
        """Whether the door exports the whole module, and the importer takes it from there."""
        door = package_of(module)

        def takes_from_door(name):
            details = graph.get_import_details(importer=name, imported=module)
            return [line["line_contents"].startswith(f"from {door} import") for line in details]

        return any(takes_from_door(door)) and all(takes_from_door(importer))

    def render_broken_contract(self, check):
        for importer, imported in check.metadata["trespasses"]:
            output.print_error(f"{importer} imports {imported}; use {package_of(imported)}.")
