"""Train a policy by self-play. The same as `pubzoo train`; see --help."""

if __name__ == "__main__":
    try:
        from pubzoo.cli import main
    except ModuleNotFoundError as missing:
        raise SystemExit(f"{missing}: run `pip install -e .` in the checkout first") from None
    main("train")
