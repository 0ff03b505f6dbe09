"""Measure one agent against another. The same as `pubzoo compare`; see --help."""

if __name__ == "__main__":
    try:
        from pubzoo.cli import main
    except ModuleNotFoundError as missing:
        raise SystemExit(f"{missing}: run `pip install -e .` in the checkout first") from None
    main("compare")
