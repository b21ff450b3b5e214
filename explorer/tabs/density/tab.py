from explorer.shell.live import Live


def density_tab(workspace):
    return Live(workspace, lambda: 0, lambda form: "PLACEHOLDER density_tab")
