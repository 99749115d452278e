"""Several searchers and seeds on one table. Each pair is an ordinary study in a folder of its own."""
