import sys


def start() -> None:
    """Imports the command here, so that a Ctrl-C while it loads is as quiet as a later one."""
    try:
        from crewroom.cli.main import main

        main()
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    start()
