"""Measure an agent against its game's fixed panel of opponents. The same as `pubzoo gauntlet`; see --help."""

if __name__ == "__main__":
    try:
        from pubzoo.cli import main
    except ModuleNotFoundError as missing:
        raise SystemExit(f"{missing}: run `pip install -e .` in the checkout first") from None
    main("gauntlet")
