"""Play every pairing of several agents. The same as `pubzoo tournament`; see --help."""

if __name__ == "__main__":
    try:
        from pubzoo.cli import main
    except ModuleNotFoundError as missing:
        raise SystemExit(f"{missing}: run `pip install -e .` in the checkout first") from None
    main("tournament")
