import typer

app = typer.Typer(help="Keep agents in files.", no_args_is_help=True)
