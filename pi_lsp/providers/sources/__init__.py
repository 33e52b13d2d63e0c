"""The librarian's outside sources: Exa and Context7."""
