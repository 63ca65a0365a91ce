"""One module for each family of commands, each with a Typer `app`.

Commands import what they run inside their function, so that `tandem --help` stays quick.
"""
