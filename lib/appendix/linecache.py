# Added by Krait, whose start-up does not import this module to give it the text of a -c command.
def _remember_command() -> None:
    import sys

    if (command := vars(sys).get("_command")) is not None:
        cache["<string>"] = len(command), None, [line + "\n" for line in command.splitlines()], "<string>"  # noqa: F821


_remember_command()
