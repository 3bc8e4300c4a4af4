import typer

app = typer.Typer(help="Make synthetic images to train on.", no_args_is_help=True)
