"""What every layer uses: errors, checks, settings, random streams and progress. No domain logic."""
