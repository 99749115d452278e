"""What tests share. Test modules import from here, and never from one another."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
