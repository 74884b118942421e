"""Other libraries' interfaces over vsmcore's models. See docs/migrating.md."""
