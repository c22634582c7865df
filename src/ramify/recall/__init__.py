"""One hybrid index, and on it memory, experience and the catalogue of tools and skills."""
