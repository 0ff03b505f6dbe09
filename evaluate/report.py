"""Write the HTML report of a run. The same as `pubzoo report`; see --help."""

if __name__ == "__main__":
    try:
        from pubzoo.cli import main
    except ModuleNotFoundError as missing:
        raise SystemExit(f"{missing}: run `pip install -e .` in the checkout first") from None
    main("report")
