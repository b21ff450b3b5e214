from explorer.shell.live import Live


def messages_tab(workspace):
    return Live(workspace, lambda: 0, lambda form: "PLACEHOLDER messages_tab")
