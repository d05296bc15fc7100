"""The `keras-action` command. The package defers loading Keras when this module is what imports it."""


def main() -> None:
    from keras_action.cli.app import run

    run()
